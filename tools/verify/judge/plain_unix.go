//go:build !windows

package judge

import (
	"context"
	"os/exec"
)

// lookUp starts the line that finds a program on PATH.
const lookUp = "command -v "

// plainShell runs a line with no confinement.
func plainShell(ctx context.Context, line string) *exec.Cmd {
	return exec.CommandContext(ctx, "sh", "-c", line)
}
