package proof

import (
	"context"
	"os/exec"
	"strconv"
	"syscall"
)

const lookUp = "where "

// shell runs a line, and at the end of ctx kills it with all its descendants.
func shell(ctx context.Context, line string, prepare func(*exec.Cmd)) error {
	cmd := exec.CommandContext(ctx, "cmd")
	prepare(cmd)
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd /S /C "` + line + `"`}
	cmd.Cancel = func() error { return exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(cmd.Process.Pid)).Run() }
	return cmd.Run()
}
