package sandbox

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"

	"github.com/clawcrew/clawcrew/core/network"
)

// Server is a service that is up in a cell. It ends with the cell.
type Server struct {
	launcher *exec.Cmd
	ended    chan struct{}
}

// NotUp is the error for a service whose port does not answer.
type NotUp struct {
	// Status is that of its command, or -1 if the time ran out.
	Status int
	// Output is the end of what it has printed.
	Output []byte
}

func (n *NotUp) Error() string { return fmt.Sprintf("the service did not come up: %s", n.Output) }

// ServerOptions say how a service is started.
type ServerOptions struct {
	// Patience is how long its port may take to answer.
	Patience time.Duration
	// Lasting lets it outlive this process. It then has a part in the Claim.
	Lasting bool
	Claim   Claim
}

// serviceScript runs a command, and stays if that succeeds, because it may have left the server in the background.
const serviceScript = `/bin/sh -c "$1" || exit; while :; do sleep 3600; done`

// StartServer starts a service in the cell's folder, and returns when its port answers.
// If it does not, the error is a [*NotUp]. What it prints goes to a file in the cell's temporary folder.
func (c *Cell) StartServer(ctx context.Context, s network.Service, options ServerOptions) (*Server, error) {
	log, err := os.CreateTemp(c.SharedTemp(), fmt.Sprintf("service-%d-*.log", s.Port))
	if err != nil {
		return nil, fmt.Errorf("make the log of a service: %w", err)
	}
	defer log.Close()
	server, err := c.launchServer(s, log, options)
	if err != nil {
		return nil, fmt.Errorf("start a service: %w", err)
	}

	limited, cancel := context.WithTimeout(ctx, options.Patience)
	defer cancel()
	answered := make(chan error, 1)
	go func() {
		_, err := outputIn(limited, c, thisProgram, awaitFlag, strconv.Itoa(s.Port))
		answered <- err
	}()
	select {
	case <-server.ended:
		return nil, &NotUp{Status: server.launcher.ProcessState.ExitCode(), Output: endOf(log)}
	case err = <-answered:
	}
	if err == nil {
		return server, nil
	}
	server.Stop()
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case limited.Err() != nil:
		return nil, &NotUp{Status: -1, Output: endOf(log)}
	}
	return nil, fmt.Errorf("wait for port %d: %w", s.Port, err)
}

func (c *Cell) launchServer(s network.Service, log *os.File, options ServerOptions) (*Server, error) {
	// A launcher ends with its parent. The shell that Command puts before it is a parent that outlives us.
	lineFor := c.launcherLine
	if options.Lasting {
		lineFor = c.Command
	}
	line, err := lineFor("/bin/sh", "-c", serviceScript, "sh", s.Run)
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(line[0], line[1:]...)
	cmd.Dir = c.Folder
	cmd.Stdout = log
	cmd.Stderr = log
	if options.Lasting {
		cmd.ExtraFiles = options.Claim
		cmd.SysProcAttr = ownGroup()
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	server := &Server{launcher: cmd, ended: make(chan struct{})}
	go func() {
		defer close(server.ended)
		_ = cmd.Wait() // Its status is in its ProcessState.
	}()
	return server, nil
}

// Stop ends the service before its cell does.
func (s *Server) Stop() {
	_ = s.launcher.Process.Signal(syscall.SIGTERM) // It may have ended by itself.
	<-s.ended
}

// endOf returns the last part of a log.
func endOf(log *os.File) []byte {
	const kept = 16 << 10
	info, err := log.Stat()
	if err != nil {
		return nil
	}
	end, _ := io.ReadAll(io.NewSectionReader(log, max(0, info.Size()-kept), kept))
	return end
}
