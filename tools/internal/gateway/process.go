package gateway

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/clawcrew/clawcrew/tools/internal/standin"
	"github.com/clawcrew/clawcrew/tools/internal/workspace"
)

type process struct {
	*os.Process
	exited chan struct{}
}

// Command prepares the host's `openclaw` command, against this gateway's state.
func (g *Gateway) Command(ctx context.Context, args ...string) *exec.Cmd {
	script := filepath.Join(g.modules, "openclaw", "openclaw.mjs")
	cmd := exec.CommandContext(ctx, filepath.Join(g.node, "node"), append([]string{script}, args...)...)
	cmd.Dir = g.Dir
	cmd.Env = g.Env
	return cmd
}

// OpenClaw runs the host's command and returns its standard output, also when it fails.
func (g *Gateway) OpenClaw(ctx context.Context, args ...string) (string, error) {
	return workspace.Output(g.Command(ctx, args...))
}

// Install installs a package as a user would.
func (g *Gateway) Install(ctx context.Context, source string) error {
	_, err := g.OpenClaw(ctx, "plugins", "install", source, "--force", "--accept-capabilities")
	return err
}

// Start starts the gateway, again if it was stopped, and waits until it serves.
// It outlives ctx.
func (g *Gateway) Start(ctx context.Context) error {
	console, err := os.OpenFile(g.consoleFile(), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return fmt.Errorf("open a file for the gateway's output: %w", err)
	}
	defer console.Close()
	cmd := g.Command(context.WithoutCancel(ctx), "gateway", "run")
	cmd.Stdout = console
	cmd.Stderr = console
	cmd.SysProcAttr = dieWithParent()
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("start the gateway: %w", err)
	}
	running := &process{Process: cmd.Process, exited: make(chan struct{})}
	g.process = running
	// A gateway that exits ends the wait for its start.
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		_ = cmd.Wait() // It is killed as often as not.
		close(running.exited)
		cancel()
	}()
	err = standin.Until(ctx, "the gateway to start", func() bool {
		_, err := g.request(ctx, http.MethodGet, "/startupz", nil, nil)
		return err == nil
	})
	if err != nil {
		return fmt.Errorf("%w\n%s", err, g.Console())
	}
	return nil
}

// Stop asks the gateway to shut down, and waits until it has.
func (g *Gateway) Stop() { g.signal(syscall.SIGTERM) }

// Kill ends the gateway as `kill -9` does.
func (g *Gateway) Kill() { g.signal(syscall.SIGKILL) }

func (g *Gateway) signal(signal os.Signal) {
	if g.process != nil {
		_ = g.process.Signal(signal) // It may have ended by itself.
		<-g.process.exited
	}
}

// Processes lists the running plugin binaries of this gateway's packages that
// have that name, or all of them for "".
func (g *Gateway) Processes(binary string) ([]int, error) { return ProcessesIn(g.Dir, binary) }

// ProcessesIn lists the plugin binaries with that name that run from below dir.
func ProcessesIn(dir, binary string) ([]int, error) {
	table, err := workspace.Output(exec.Command("ps", "-A", "-ww", "-o", "pid=,args="))
	if err != nil {
		return nil, err
	}
	var pids []int
	for line := range strings.Lines(table) {
		id, args, _ := strings.Cut(strings.TrimSpace(line), " ")
		isOurs := strings.Contains(args, dir+"/") && strings.HasSuffix(args, binary+" --serve")
		if !isOurs {
			continue
		}
		pid, err := strconv.Atoi(id)
		if err != nil {
			return nil, fmt.Errorf("read the list of processes: %w", err)
		}
		pids = append(pids, pid)
	}
	return pids, nil
}

// KillPlugin ends a plugin's process as `kill -9` does, and waits until it is gone.
func (g *Gateway) KillPlugin(ctx context.Context, binary string) error {
	pids, err := g.Processes(binary)
	if err != nil {
		return err
	}
	if len(pids) != 1 {
		return fmt.Errorf("%d processes of %s are running, not 1", len(pids), binary)
	}
	victim, err := os.FindProcess(pids[0])
	if err != nil {
		return fmt.Errorf("find %s: %w", binary, err)
	}
	if err := victim.Kill(); err != nil {
		return fmt.Errorf("kill %s: %w", binary, err)
	}
	// Signal 0 only asks whether the process is there.
	return standin.Until(ctx, binary+" to die", func() bool { return victim.Signal(syscall.Signal(0)) != nil })
}
