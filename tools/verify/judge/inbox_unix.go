//go:build !windows

package judge

import (
	"io"
	"os"
	"sync"
	"syscall"
	"time"
)

// inbox is a named pipe. It keeps all that is written to its path, where a file would keep only the last writer's.
type inbox struct {
	// close returns what was written. It may be called again.
	close func() []byte
}

func openInbox(path string) (*inbox, error) {
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		return nil, err
	}
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	// Not every system can poll a named pipe.
	if err := syscall.SetNonblock(fd, false); err != nil {
		_ = syscall.Close(fd)
		return nil, err
	}
	reader := os.NewFile(uintptr(fd), path)
	// While this is open, the pipe does not end between two writers.
	holder, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		_ = reader.Close()
		return nil, err
	}
	written := make(chan []byte, 1)
	go func() {
		defer reader.Close()
		content, _ := io.ReadAll(io.LimitReader(reader, maxReport)) // A report that is cut short does not parse.
		written <- content
	}()
	return &inbox{close: sync.OnceValue(func() []byte {
		_ = holder.Close()
		select {
		case content := <-written:
			return content
		case <-time.After(5 * time.Second): // A process has outlived the command, and holds the pipe.
			return nil
		}
	})}, nil
}
