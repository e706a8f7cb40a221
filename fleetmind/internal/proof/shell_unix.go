//go:build !windows

package proof

import (
	"context"
	"os"
	"os/exec"
	"syscall"
)

const lookUp = "command -v "

// guarded runs $1, beside a watcher that kills the process group when descriptor 3
// closes. So a check ends with this process, even if this process is killed.
const guarded = `(read -r _ <&3; kill -9 0) >/dev/null 2>&1 & exec sh -c "$1" 3<&-`

// shell runs a line in a process group of its own, and leaves nothing of that group behind.
func shell(ctx context.Context, line string, prepare func(*exec.Cmd)) error {
	watched, held, err := os.Pipe()
	if err != nil {
		return err
	}
	defer watched.Close()
	defer held.Close()
	cmd := exec.CommandContext(ctx, "sh", "-c", guarded, "sh", line)
	prepare(cmd)
	cmd.ExtraFiles, cmd.SysProcAttr = []*os.File{watched}, &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd.Run()
}
