package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/windows"
	"golang.org/x/term"
)

// actIfAsked makes the test binary its own workload, since Windows has no sh: "act STEP..."
// does each step in turn, and gives those after "then" to the child that is started.
// It cannot be an init function, as Go handles no Ctrl-C until those have returned.
func actIfAsked() {
	if len(os.Args) > 1 && os.Args[1] == "act" {
		perform(os.Args[2:])
		os.Exit(0)
	}
}

func actor(steps ...string) []string {
	return append([]string{must(os.Executable()), "act"}, steps...)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func everyByte(times int) []byte {
	all := make([]byte, 256)
	for i := range all {
		all[i] = byte(i)
	}
	return slices.Repeat(all, times)
}

func perform(steps []string) {
	var childSteps []string
	if i := slices.Index(steps, "then"); i >= 0 {
		steps, childSteps = steps[:i], steps[i+1:]
	}
	child := func(flags uint32) *exec.Cmd {
		argv := actor(childSteps...)
		cmd := exec.Command(argv[0], argv[1:]...)
		cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = os.Stdout, os.Stderr, &syscall.SysProcAttr{CreationFlags: flags}
		if slices.Contains(steps, "clearenv") {
			cmd.Env = []string{}
		}
		must(0, cmd.Start())
		return cmd
	}
	interrupts := make(chan os.Signal, 1)
	for i, step := range steps {
		verb, value, _ := strings.Cut(step, "=")
		number, _ := strconv.Atoi(value)
		switch verb {
		case "say":
			fmt.Println(value)
		case "complain":
			fmt.Fprintln(os.Stderr, value)
		case "bytes":
			must(os.Stdout.Write(everyByte(number)))
		case "flood":
			for {
				if _, err := fmt.Println("y"); err != nil {
					os.Exit(number)
				}
			}
		case "cat":
			must(io.Copy(os.Stdout, os.Stdin))
		case "args":
			must(0, json.NewEncoder(os.Stdout).Encode(steps[i+1:]))
			return
		case "line":
			fmt.Println(windows.UTF16PtrToString(windows.GetCommandLine()))
			return
		case "console":
			columns, rows, _ := term.GetSize(int(os.Stdout.Fd()))
			fmt.Printf("console:%t,%t,%dx%d\n", term.IsTerminal(int(os.Stdin.Fd())), term.IsTerminal(int(os.Stdout.Fd())), columns, rows)
		case "ask":
			var answer string
			must(fmt.Scanln(&answer))
			fmt.Println("heard:" + answer)
		case "ready":
			must(0, os.WriteFile(value, fmt.Appendln(nil, os.Getpid()), 0o644))
		case "await":
			for content := []byte{}; len(content) == 0; time.Sleep(5 * time.Millisecond) {
				content, _ = os.ReadFile(value)
			}
		case "listen":
			listener := must(net.Listen("tcp", "127.0.0.1:0"))
			defer listener.Close()
			must(0, os.WriteFile(value, fmt.Appendln(nil, listener.Addr()), 0o644))
		case "catch":
			signal.Notify(interrupts, os.Interrupt)
		case "ctrlc":
			must(0, windows.GenerateConsoleCtrlEvent(windows.CTRL_C_EVENT, 0))
		case "interrupted":
			<-interrupts
		case "hang":
			time.Sleep(5 * time.Minute)
		case "run":
			for range max(number, 1) {
				_ = child(0).Wait()
			}
		case "start":
			child(0)
		case "detach":
			child(windows.DETACHED_PROCESS)
		case "breakaway":
			child(windows.CREATE_BREAKAWAY_FROM_JOB)
		case "exit":
			os.Exit(number)
		}
	}
}
