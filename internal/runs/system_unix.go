//go:build unix

package runs

import (
	"io/fs"
	"os"
	"syscall"
)

// stopsBySignal says that a recorder learns of a stop from SIGTERM, and need not look in its entry.
const stopsBySignal = true

func ownedByUser(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Geteuid()
}

func writableByOthers(info fs.FileInfo) bool { return info.Mode().Perm()&0o022 != 0 }

func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
