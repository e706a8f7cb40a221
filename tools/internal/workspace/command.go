package workspace

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
)

// BuildEnv makes a build static, and free of this machine's paths and of debug
// data. Whatever can do so uses it, so that the large dependencies are compiled once.
func BuildEnv() []string {
	return []string{
		"CGO_ENABLED=0",
		"GOFLAGS=" + os.Getenv("GOFLAGS") + " -trimpath -buildvcs=false -gcflags=all=-dwarf=false",
	}
}

// Command prepares a program to run in dir, with env added to the environment.
func Command(ctx context.Context, dir string, env []string, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), env...)
	return cmd
}

// Output runs cmd and returns its standard output. An error holds all that it printed.
func Output(cmd *exec.Cmd) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	if err := cmd.Run(); err != nil {
		return stdout.String(), fmt.Errorf("%s: %w\n%s%s", strings.Join(cmd.Args, " "), err, &stdout, &stderr)
	}
	return stdout.String(), nil
}
