package e2e

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/capture/capture/internal/testkit"
	"github.com/capture/capture/record"
)

// A seat is a console of 100x30 that a test types to, with capture running on it.
type seat struct {
	t        *testing.T
	keys     *os.File
	recorder windows.Handle
}

func (s *sandbox) sitAt(args ...string) seat {
	t := s.t
	typed, keys, err := os.Pipe()
	screen, drawn, err2 := os.Pipe()
	if err != nil || err2 != nil {
		t.Fatal(err, err2)
	}
	defer typed.Close()
	defer drawn.Close()
	go io.Copy(io.Discard, screen) //nolint:errcheck // it only keeps the console from blocking
	var console windows.Handle
	must(0, windows.CreatePseudoConsole(windows.Coord{X: 100, Y: 30}, windows.Handle(typed.Fd()), windows.Handle(drawn.Fd()), 0, &console))
	attributes := must(windows.NewProcThreadAttributeList(1))
	defer attributes.Delete()
	must(0, attributes.Update(windows.PROC_THREAD_ATTRIBUTE_PSEUDOCONSOLE, *(*unsafe.Pointer)(unsafe.Pointer(&console)), unsafe.Sizeof(console)))
	startup := windows.StartupInfoEx{ProcThreadAttributeList: attributes.List()}
	startup.Cb, startup.Flags = uint32(unsafe.Sizeof(startup)), windows.STARTF_USESTDHANDLES
	if underWine() {
		startup.StdInput, startup.StdOutput = openUnbound(t, "Input"), openUnbound(t, "Output")
		startup.StdErr = startup.StdOutput
	}

	t.Setenv("CAPTURE_STATE_DIR", s.path("state"))
	line := windows.ComposeCommandLine(append([]string{filepath.Join(binDir, "capture.exe")}, args...))
	var created windows.ProcessInformation
	must(0, windows.CreateProcess(nil, must(windows.UTF16PtrFromString(line)), nil, nil, underWine(),
		windows.EXTENDED_STARTUPINFO_PRESENT, nil, must(windows.UTF16PtrFromString(s.dir)), &startup.StartupInfo, &created))
	t.Cleanup(func() {
		held{handle: created.Process}.terminate()
		windows.ClosePseudoConsole(console)
		keys.Close()
		_ = windows.CloseHandle(created.Thread)
		_ = windows.CloseHandle(created.Process)
	})
	return seat{t, keys, created.Process}
}

func underWine() bool {
	return windows.NewLazySystemDLL("ntdll.dll").NewProc("wine_get_version").Find() == nil
}

// openUnbound gives a handle to the console of whoever inherits it, as Windows would by itself.
func openUnbound(t *testing.T, device string) (handle windows.Handle) {
	object := windows.OBJECT_ATTRIBUTES{ObjectName: must(windows.NewNTUnicodeString(`\Device\ConDrv\` + device)), Attributes: windows.OBJ_INHERIT}
	object.Length = uint32(unsafe.Sizeof(object))
	must(0, windows.NtCreateFile(&handle, windows.FILE_GENERIC_READ|windows.FILE_GENERIC_WRITE, &object, &windows.IO_STATUS_BLOCK{}, nil, 0,
		windows.FILE_SHARE_READ|windows.FILE_SHARE_WRITE, windows.FILE_CREATE, windows.FILE_SYNCHRONOUS_IO_NONALERT, 0, 0))
	t.Cleanup(func() { _ = windows.CloseHandle(handle) })
	return handle
}

func (s seat) press(keys string) { must(s.keys.WriteString(keys)) }

func (s seat) status() int {
	s.t.Helper()
	testkit.Eventually(s.t, "capture exits", func() bool { return !held{handle: s.recorder}.lives() })
	var code uint32
	must(0, windows.GetExitCodeProcess(s.recorder, &code))
	return int(code)
}

func TestOnAConsoleTheCommandGetsOneOfItsOwn(t *testing.T) {
	s := newSandbox(t)
	user := s.sitAt(recording("", actor("console", "ready=root", "ask", "exit=6")...)...)
	s.await("root")
	user.press("grüße\r")
	equal(t, "status", user.status(), 6)
	all := s.whole("c")
	header := only[*record.Header](t, all)
	equal(t, "pty", header.PTY && header.Interactive && header.Columns == 100 && header.Rows == 30, true)
	equal(t, "output held", only[*record.Coverage](t, all).OutputHeld, false)
	contains(t, s.capture("export", "c", "--format", "text").stdout, "console:true,true,100x30", "heard:grüße")
}

func TestACommandThatSharesTheConsoleGetsCtrlCAndItsGrace(t *testing.T) {
	s := newSandbox(t)
	user := s.sitAt(recording("--no-pty --grace 1m", actor("catch", "ctrlc", "interrupted", "await=go", "say=tidied", "exit=5")...)...)
	testkit.Eventually(t, "the stall report is stored", func() bool {
		all, _ := s.records("c")
		return len(every[*record.Stall](all)) > 0
	})
	s.write("go", "\n")
	equal(t, "status", user.status(), 5)
	all := s.whole("c")
	equal(t, "output", storedOutput(all, record.Stdout), "tidied\n")
	equal(t, "signals", len(every[*record.Signal](all)), 0)
	equal(t, "reason", only[*record.End](t, all).Reason, record.ReasonCanceled)
}

func TestATypedCtrlCReachesTheCommand(t *testing.T) {
	if underWine() {
		t.Skip("Wine's pseudo console takes Ctrl-C for the end of its input")
	}
	for _, flags := range []string{"", "--no-pty", "--no-pty --timeout 1h"} {
		t.Run(flags, func(t *testing.T) {
			s := newSandbox(t)
			user := s.sitAt(recording("--grace 1m "+flags, actor("catch", "ready=root", "interrupted", "say=tidied", "exit=5")...)...)
			s.hold("root")
			user.press("\x03")
			equal(t, "status", user.status(), 5)
			all := s.whole("c")
			contains(t, storedOutput(all, record.Stdout), "tidied")
			equal(t, "terminated", strings.Contains(signalsSent(all), "SIGKILL"), false)
		})
	}
}

func TestStopPressesCtrlCOnTheCommandsConsole(t *testing.T) {
	s := newSandbox(t)
	user := s.sitAt(recording("--name job --grace 1m", actor("catch", "ready=root", "interrupted", "exit=5")...)...)
	s.hold("root")
	equal(t, "stop", s.capture("stop", "job").status, 0)
	// Wine ends the console, and the command with it.
	if status := user.status(); !underWine() {
		equal(t, "status", status, 5)
	}
	equal(t, "signals", signalsSent(s.whole("c")), "SIGINT")
}

func TestALeaksFateAfterTheConsoleClosesIsMeasured(t *testing.T) {
	s := newSandbox(t)
	user := s.sitAt(recording("", actor("start", "await=held", "then", "ready=leak", "hang")...)...)
	leaked := s.hold("leak")
	s.write("held", "\n")
	equal(t, "status", user.status(), 0)
	// Windows ends what is attached to a console that closes. Wine does not.
	want := map[bool]record.Fate{true: record.FateAlive, false: record.FateHungUp}[leaked.lives()]
	equal(t, "fate", only[*record.Leak](t, s.whole("c")).Fate, want)
}
