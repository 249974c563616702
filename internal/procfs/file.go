//go:build linux && !portable

package procfs

import (
	"errors"
	"io/fs"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"
)

// These reads go around package os, which would add each file to the poller
// and take it out again: that costs more than the read itself.

const (
	closed = -1
	// maxKept bounds the kernel memory held, which is a page or so per descriptor.
	maxKept = 1024
	// maxList bounds a list of pids: every pid there can be, at 8 bytes each.
	maxList = 8 * maxPID
)

// descriptorBudget leaves most of a low `ulimit -n` to the rest of the program.
func descriptorBudget() int {
	const reserved = 64
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) != nil || limit.Cur <= reserved {
		return 0
	}
	return int(min((limit.Cur-reserved)/4, maxKept))
}

// A keeper decides which descriptors stay open between rounds.
type keeper struct{ spare int }

// keep returns fd if there is room for it, and otherwise closes it.
func (k *keeper) keep(fd int) int {
	if k.spare == 0 {
		_ = unix.Close(fd)
		return closed
	}
	k.spare--
	return fd
}

// release closes what keep returned.
func (k *keeper) release(fd int) {
	if fd != closed {
		_ = unix.Close(fd)
		k.spare++
	}
}

func open(path string) (int, error) {
	for {
		fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
		if err == nil {
			return fd, nil
		}
		if !errors.Is(err, unix.EINTR) {
			return closed, &fs.PathError{Op: "open", Path: path, Err: err}
		}
	}
}

// readFrom reads fd from its start into buffer, up to limit bytes. Where the
// kernel hands the file over in one piece, a short read is known to be the last.
func readFrom(fd int, path string, buffer []byte, limit int, onePiece bool) ([]byte, error) {
	data := buffer[:0]
	for len(data) < limit {
		if len(data) == cap(data) {
			data = slices.Grow(data, max(3*len(data), 512))
		}
		room := data[len(data):min(cap(data), limit)]
		n, err := unix.Pread(fd, room, int64(len(data)))
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if err != nil {
			return nil, &fs.PathError{Op: "read", Path: path, Err: err}
		}
		data = data[:len(data)+n]
		if n == 0 || onePiece && n < len(room) {
			break
		}
	}
	return data, nil
}

// readFile reads a file that the kernel hands over in one piece.
func readFile(path string, buffer []byte, limit int) ([]byte, error) {
	fd, err := open(path)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	return readFrom(fd, path, buffer, limit, true)
}

// numberedEntries lists the pids or thread ids in a folder, in order.
func numberedEntries(path string) ([]int, error) {
	fd, err := open(path)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	var names []string
	var buffer [8192]byte
	for {
		n, err := unix.Getdents(fd, buffer[:])
		if err != nil {
			return nil, &fs.PathError{Op: "list", Path: path, Err: err}
		}
		if n == 0 {
			break
		}
		_, _, names = unix.ParseDirent(buffer[:n], -1, names)
	}
	ids := make([]int, 0, len(names))
	for _, name := range names {
		if id, err := strconv.Atoi(name); err == nil && id > 0 {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids, nil
}

func malformed(path string, err error) error {
	return &fs.PathError{Op: "parse", Path: path, Err: err}
}
