// Importer is a program of another module, which prove.sh builds against this one.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/capture/capture/capture"
	"github.com/capture/capture/record"
)

func main() {
	options := capture.Options{Argv: []string{"sh", "-c", "echo hello; exit 3"}, File: os.Args[1]}
	result, err := capture.Run(context.Background(), options)
	if err != nil {
		log.Fatal(err)
	}
	file, err := os.Open(options.File)
	if err != nil {
		log.Fatal(err)
	}
	reader, err := record.NewReader(file)
	if err != nil {
		log.Fatal(err)
	}
	var written []byte
	for next, err := reader.Next(); err == nil; next, err = reader.Next() {
		if output, ok := next.(*record.Output); ok {
			written = append(written, output.Data...)
		}
	}
	fmt.Printf("%s recorded %q and exit code %d\n", reader.Header().RecorderVersion, written, *result.End.ExitCode)
}
