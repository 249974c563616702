//go:build linux && !portable

package procfs_test

import (
	"fmt"
	"log"
	"os"

	"github.com/capture/capture/procfs"
)

func Example() {
	source, err := procfs.New("/proc")
	if err != nil {
		log.Fatal(err)
	}
	defer source.Close()
	if err := source.Refresh(); err != nil {
		log.Fatal(err)
	}
	self, err := source.Facts(os.Getpid())
	fmt.Println(self.ParentPID == os.Getppid(), err)
	// Output: true <nil>
}
