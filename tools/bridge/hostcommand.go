package bridge

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
)

// HostCommand is the program and the first arguments that start the host's own command line, `openclaw`.
type HostCommand []string

// Prepare returns the host's command with some arguments, ready to run.
func (h HostCommand) Prepare(ctx context.Context, args ...string) (*exec.Cmd, error) {
	if len(h) == 0 {
		return nil, errors.New("the host did not say where its command is; install the plugin again")
	}
	return exec.CommandContext(ctx, h[0], slices.Concat(h[1:], args)...), nil
}

// Change runs a command that changes the host's config, and returns what the host has said.
// It does not stop with ctx: once it has begun, only the host can tell whether the config was written.
func (h HostCommand) Change(ctx context.Context, input string, args ...string) (said string, err error) {
	cmd, err := h.Prepare(context.WithoutCancel(ctx), args...)
	if err != nil {
		return "", err
	}
	cmd.Stdin = strings.NewReader(input)
	output, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("OpenClaw did not write the changes (%w):\n%s", err, strings.TrimSpace(string(output)))
	}
	return string(output), nil
}
