package capture

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/capture/capture/record"
)

// leastDiskPatience keeps a short grace from costing the capture on a busy disk.
const leastDiskPatience = 2 * time.Second

// A file is a capture being written. A failure to write it is told once, and disturbs nothing else.
type file struct {
	*record.Writer
	disk    *os.File
	warn    func(error)
	warning sync.Once
	// Once patience has ended, a write that takes longer than limit has failed.
	patience patience
	limit    time.Duration
}

func createFile(path string, patience patience, limit time.Duration, warn func(error)) (*file, error) {
	disk, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return nil, fmt.Errorf("cannot create the capture: %w", err)
	}
	f := &file{disk: disk, warn: warn, patience: patience, limit: limit}
	if err = claim(disk); err == nil {
		f.Writer, err = record.NewWriter(watchedDisk{f})
	}
	if err != nil {
		disk.Close()
		return nil, err
	}
	return f, nil
}

// claim empties a file, unless another run is writing it.
func claim(disk *os.File) error {
	info, err := disk.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return err
	}
	if lockedByOther(disk) {
		return fmt.Errorf("another run is writing %s: choose another file", disk.Name())
	}
	// ext4 writes a truncated file out when it is closed, which a new one need not wait for.
	if info, err = disk.Stat(); err != nil || info.Size() == 0 {
		return err
	}
	return disk.Truncate(0)
}

// watchedDisk sees a failure when it happens, not when the next record is written.
type watchedDisk struct{ *file }

func (d watchedDisk) Write(data []byte) (int, error) {
	var n int
	var err error
	if !d.patience.do(d.limit, func() { n, err = d.disk.Write(data) }) {
		stuck := fmt.Errorf("%s took no data for %v", d.disk.Name(), d.limit)
		d.fail(stuck)
		return 0, stuck
	}
	if err != nil {
		d.fail(err)
	}
	return n, err
}

func (f *file) fail(cause error) {
	f.warning.Do(func() { f.warn(fmt.Errorf("recording has stopped, and the command is not affected: %w", cause)) })
}

// write returns [record.ErrShed] or nil.
func (f *file) write(r record.Record) error {
	if err := f.Write(r); errors.Is(err, record.ErrShed) {
		return err
	}
	return nil
}

func (f *file) close() error {
	err := cmp.Or(f.Close(), f.disk.Close())
	if err != nil {
		f.fail(err)
	}
	return err
}
