//go:build !windows

package checks

import (
	"context"
	"os/exec"
)

const lookUp = "command -v "

func shell(ctx context.Context, line string) *exec.Cmd {
	return exec.CommandContext(ctx, "sh", "-c", line)
}
