//go:build linux && !portable

package procfs

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io/fs"
	"slices"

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

// open waits for a FIFO in a fixture tree, as a read of the real file may, unless flags has O_NONBLOCK.
func open(path string, flags int) (int, error) {
	for {
		fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC|flags, 0)
		if err == nil {
			return fd, nil
		}
		if !errors.Is(err, unix.EINTR) {
			return closed, &fs.PathError{Op: "open", Path: path, Err: err}
		}
	}
}

// readPiece reads up to limit bytes of a file that the kernel hands over in one
// piece, so that a short read is known to be the last.
func readPiece(fd int, path string, buffer []byte, limit int) ([]byte, error) {
	data := buffer[:0]
	for len(data) < limit {
		data = slices.Grow(data, max(3*len(data), 1))
		room := data[len(data):min(cap(data), limit)]
		n, err := unix.Pread(fd, room, int64(len(data)))
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if err != nil {
			return nil, &fs.PathError{Op: "read", Path: path, Err: err}
		}
		if data = data[:len(data)+n]; n < len(room) {
			break
		}
	}
	return data, nil
}

func readFile(path string, buffer []byte, limit int) ([]byte, error) {
	fd, err := open(path, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	return readPiece(fd, path, buffer, limit)
}

// readList reads a file that comes a page at a time, and never waits.
func readList(fd int, buffer []byte) ([]byte, error) {
	data := buffer[:0]
	for len(data) < maxList {
		data = slices.Grow(data, 4096)
		n, err := promptRead(fd, data[len(data):cap(data)], int64(len(data)))
		if n == 0 || err != nil {
			return data, err
		}
		data = data[:len(data)+n]
	}
	return data, nil
}

// numberedEntries lists the pids or thread ids in a folder, in order.
func numberedEntries(path string) ([]int, error) {
	fd, err := open(path, unix.O_DIRECTORY)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	ids, err := readNumberedEntries(fd)
	if err != nil {
		return nil, &fs.PathError{Op: "list", Path: path, Err: err}
	}
	return ids, nil
}

func readNumberedEntries(fd int) ([]int, error) {
	// The fields of struct linux_dirent64 that are used.
	const lengthAt, nameAt = 16, 19
	ids := make([]int, 0, 16)
	var buffer [4096]byte
	for {
		n, err := promptList(fd, buffer[:])
		if n == 0 {
			slices.Sort(ids)
			return ids, err
		}
		for rest := buffer[:n]; len(rest) > nameAt; rest = rest[binary.NativeEndian.Uint16(rest[lengthAt:]):] {
			name, _, _ := bytes.Cut(rest[nameAt:], []byte{0})
			if id, _ := parseCount(name); id > 0 && id <= maxPID {
				ids = append(ids, int(id))
			}
		}
	}
}

func malformed(path string, err error) error {
	return &fs.PathError{Op: "parse", Path: path, Err: err}
}
