//go:build unix

package ps_test

import (
	"fmt"
	"log"
	"os"
	"slices"

	"github.com/capture/capture/ps"
)

func Example() {
	source := ps.New()
	defer source.Close()
	if err := source.Refresh(); err != nil {
		log.Fatal(err)
	}
	siblings, err := source.Children(os.Getppid())
	fmt.Println(slices.Contains(siblings, os.Getpid()), err)
	// Output: true <nil>
}
