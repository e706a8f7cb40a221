// Package browser drives a headless Chromium for tests, by the DevTools protocol
// over a pipe. The browser can reach nothing but 127.0.0.1.
package browser

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

// Browser is a running Chromium. It is safe for concurrent use.
type Browser struct {
	process *exec.Cmd
	folder  string
	pipe    io.WriteCloser
	ended   chan struct{}

	mu      sync.Mutex
	lastID  int
	waiting map[int]chan reply
}

type reply struct {
	ID     int
	Result json.RawMessage
	Error  *struct{ Message string }
}

var flags = []string{
	"--headless",
	"--remote-debugging-pipe",
	"--disable-gpu",
	"--disable-quic",
	"--no-first-run",
	"--disable-background-networking",
	"--disable-component-update",
	"--disable-sync",
	"--disable-extensions",
	"--disable-dev-shm-usage",
	"--disable-smooth-scrolling",
	"--hide-scrollbars",
	"--no-startup-window",
	"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
}

// Start runs chromium from PATH, or else the one that the project's tools find. It ends when this process does.
func Start(ctx context.Context) (*Browser, error) {
	program, err := find(ctx)
	if err != nil {
		return nil, err
	}
	folder, err := os.MkdirTemp("", "chromium-")
	if err != nil {
		return nil, err
	}
	log, logErr := os.Create(filepath.Join(folder, "log"))
	itsIn, ourOut, inErr := os.Pipe()
	ourIn, itsOut, outErr := os.Pipe()
	if err := errors.Join(logErr, inErr, outErr); err != nil {
		return nil, err
	}
	defer log.Close()
	defer itsIn.Close()
	defer itsOut.Close()
	process := exec.CommandContext(context.WithoutCancel(ctx), program, append(flags, "--user-data-dir="+folder)...)
	if os.Geteuid() == 0 {
		process.Args = append(process.Args, "--no-sandbox") // Chromium will not start as root without it.
	}
	process.Stderr, process.ExtraFiles = log, []*os.File{itsIn, itsOut}
	if err := process.Start(); err != nil {
		return nil, err
	}
	b := &Browser{
		process: process,
		folder:  folder,
		pipe:    ourOut,
		ended:   make(chan struct{}),
		waiting: map[int]chan reply{},
	}
	go b.listen(ourIn)
	return b, nil
}

func find(ctx context.Context) (string, error) {
	if program, err := exec.LookPath("chromium"); err == nil {
		return program, nil
	}
	fetch := exec.CommandContext(ctx, "go", "run", "github.com/clawcrew/clawcrew/tools", "fetch", "chromium")
	fetch.Stderr = os.Stderr
	program, err := fetch.Output()
	if err != nil {
		return "", fmt.Errorf("chromium is not on PATH, and could not be fetched: %w", err)
	}
	return strings.TrimSpace(string(program)), nil
}

// Close ends the browser.
func (b *Browser) Close() {
	_ = b.pipe.Close()   // That is its sign to exit.
	_ = b.process.Wait() // However it ends, it has ended.
	_ = os.RemoveAll(b.folder)
}

// listen hands each reply to its caller. Events have no id, and so no caller.
func (b *Browser) listen(pipe io.ReadCloser) {
	defer close(b.ended)
	defer pipe.Close()
	for messages := bufio.NewReader(pipe); ; {
		message, err := messages.ReadBytes(0)
		var r reply
		if err != nil || json.Unmarshal(message[:len(message)-1], &r) != nil {
			return
		}
		b.mu.Lock()
		if caller := b.waiting[r.ID]; caller != nil {
			caller <- r
			delete(b.waiting, r.ID)
		}
		b.mu.Unlock()
	}
}

type params = map[string]any

// call runs a method in a tab's session, or for "" in the browser itself. result may be nil.
func (b *Browser) call(session, method string, in params, result any) error {
	answer := make(chan reply, 1)
	b.mu.Lock()
	b.lastID++
	request := params{"id": b.lastID, "method": method, "params": in}
	b.waiting[b.lastID] = answer
	b.mu.Unlock()
	if session != "" {
		request["sessionId"] = session
	}
	message, err := json.Marshal(request)
	if err != nil {
		return err
	}
	_, _ = b.pipe.Write(append(message, 0)) // If it has ended, its log says why.
	select {
	case <-b.ended:
		log, _ := os.ReadFile(filepath.Join(b.folder, "log"))
		return fmt.Errorf("the browser has ended: %s", log)
	case r := <-answer:
		if r.Error != nil {
			return fmt.Errorf("%s: %s", method, r.Error.Message)
		} else if result == nil {
			return nil
		}
		return json.Unmarshal(r.Result, result)
	}
}
