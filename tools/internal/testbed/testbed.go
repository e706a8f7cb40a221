// Package testbed runs the programs in fleetmind/testbed/cmd, and calls them by JSON-RPC on their standard streams.
// The tools thus use FleetMind's test bed without importing it.
package testbed

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/rpc"
	"net/rpc/jsonrpc"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/clawcrew/clawcrew/tools/internal/workspace"
)

// program is a running program of the test bed.
type program struct {
	// dir holds its binary.
	dir     string
	process *exec.Cmd
	client  *rpc.Client
}

// none stands where a method takes nothing.
var none struct{}

// start builds and starts a program. The program outlives ctx, and ends at Close or when this process does.
func start(ctx context.Context, name string) (*program, error) {
	dir, err := os.MkdirTemp("", "clawcrew-testbed-")
	if err != nil {
		return nil, fmt.Errorf("make a folder for the test bed's %s: %w", name, err)
	}
	p := &program{dir: dir}
	if err := p.buildAndRun(ctx, name); err != nil {
		_ = os.RemoveAll(dir) // The first error says more.
		return nil, fmt.Errorf("start the test bed's %s: %w", name, err)
	}
	return p, nil
}

func (p *program) buildAndRun(ctx context.Context, name string) error {
	root, err := workspace.Root()
	if err != nil {
		return err
	}
	binary := filepath.Join(p.dir, name)
	source := "./fleetmind/testbed/cmd/" + name
	build := workspace.Command(ctx, root, workspace.BuildEnv(), "go", "build", "-o", binary, source)
	if _, err := workspace.Output(build); err != nil {
		return err
	}

	// It runs in the checkout, because it fetches its servers with `go run`.
	p.process = workspace.Command(context.WithoutCancel(ctx), root, []string{"AWS_EC2_METADATA_DISABLED=true"}, binary)
	p.process.Stderr = os.Stderr
	calls, err := p.process.StdinPipe()
	if err != nil {
		return err
	}
	answers, err := p.process.StdoutPipe()
	if err != nil {
		return err
	}
	if err := p.process.Start(); err != nil {
		return err
	}
	p.client = jsonrpc.NewClient(struct {
		io.Reader
		io.WriteCloser
	}{Reader: answers, WriteCloser: calls})
	return nil
}

// call runs a method. The result may be nil.
func (p *program) call(method string, params, result any) error {
	if err := p.client.Call(method, params, result); err != nil {
		return fmt.Errorf("call %s of the test bed: %w", method, err)
	}
	return nil
}

// Close ends the program and its servers, and removes their files.
func (p *program) Close() error {
	_ = p.client.Close() // The end of its input is its sign to exit. It may have exited already.
	exitErr := p.process.Wait()
	removeErr := os.RemoveAll(p.dir)
	if err := errors.Join(exitErr, removeErr); err != nil {
		return fmt.Errorf("end the test bed's program: %w", err)
	}
	return nil
}
