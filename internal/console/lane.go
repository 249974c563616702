package console

import (
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/capture/capture/record"
)

const (
	readBytes = 64 << 10
	// The most that a pipe or a pty can hold, with room to spare.
	pipeBacklogBytes = 1<<20 + readBytes
	ptyBacklogBytes  = 128 << 10
)

// A lane carries one stream from the command to its destination.
type lane struct {
	stream      record.Stream
	source      *os.File
	commandEnd  *os.File
	destination io.Writer // nil discards
	isPTY       bool
	finishing   atomic.Bool
	held        atomic.Bool
	prompting   atomic.Bool
}

func openPipeLane(stream record.Stream, destination io.Writer) (*lane, error) {
	source, commandEnd, err := openPipe()
	if err != nil {
		return nil, err
	}
	return &lane{stream: stream, source: source, commandEnd: commandEnd, destination: destination}, nil
}

func (l *lane) copy(options Options) {
	buffer := make([]byte, readBytes)
	for {
		n, err := l.source.Read(buffer)
		l.deliver(buffer[:n], options)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			l.held.Store(l.copyBacklog(buffer, options))
		}
		// A pty ends with EIO and a pipe with EOF.
		if err != nil {
			return
		}
	}
}

// copyBacklog delivers what is already buffered, and says whether more could follow.
func (l *lane) copyBacklog(buffer []byte, options Options) (held bool) {
	backlog := pipeBacklogBytes
	if l.isPTY {
		backlog = ptyBacklogBytes
	}
	for backlog > 0 {
		n, err := readWithoutWaiting(l.source, buffer)
		if n <= 0 {
			return errors.Is(err, syscall.EAGAIN)
		}
		l.deliver(buffer[:n], options)
		backlog -= n
	}
	return true
}

func (l *lane) deliver(data []byte, options Options) {
	if len(data) == 0 {
		return
	}
	options.Tap(l.stream, data)
	l.prompting.Store(endsInPrompt(l.prompting.Load(), data))
	for len(data) > 0 && l.destination != nil {
		n, err := l.destination.Write(data)
		data = data[n:]
		switch {
		case err == nil:
		case errors.Is(err, syscall.EAGAIN):
			// Another holder of the destination has made it non-blocking.
			time.Sleep(time.Millisecond)
		case readerIsGone(err) || errors.Is(err, io.ErrClosedPipe):
			l.destination = nil
			l.breakPipe(options)
		default:
			l.destination = nil
			options.Warn(fmt.Errorf("the command's %s is still recorded, but no longer passed on: %w", l.stream, err))
		}
	}
}

// breakPipe makes the command's next write fail, as it would on a pipe with no reader.
func (l *lane) breakPipe(options Options) {
	if l.isPTY {
		go l.breakPTY(options)
	} else {
		l.source.Close()
	}
}

// finish lets copy end when the last holder lets go, or at the deadline.
func (l *lane) finish(deadline time.Time) {
	l.finishing.Store(true)
	l.commandEnd.Close()
	if l.isPTY {
		deadline = deadline.Add(ptyClosingTime)
	}
	_ = l.source.SetReadDeadline(deadline)
}
