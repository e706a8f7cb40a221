package judge

import (
	"context"
	"os/exec"
	"syscall"
)

// lookUp starts the line that finds a program on PATH.
const lookUp = "where "

// plainShell runs a line with no confinement.
func plainShell(ctx context.Context, line string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "cmd")
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd /S /C "` + line + `"`}
	return cmd
}
