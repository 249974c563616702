//go:build unix

package capture_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/capture/capture/capture"
)

func ExampleRun() {
	folder, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)

	result, err := capture.Run(context.Background(), capture.Options{
		Argv:    []string{"sh", "-c", "echo building; exit 3"},
		File:    filepath.Join(folder, "build.ndjson.zst"),
		Stdout:  os.Stdout,
		Timeout: time.Minute,
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.End.Reason, result.End.ExitStatus, "leaks:", result.End.LeakCheck)
	// Output:
	// building
	// exited 3 leaks: none
}
