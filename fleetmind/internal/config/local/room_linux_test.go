package local_test

import (
	"syscall"
	"testing"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config/local"
)

// withNoRoom runs a function while no file of this process can take a byte.
func withNoRoom(t *testing.T, do func()) {
	t.Helper()
	var usual syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual); err != nil {
		t.Fatal(err)
	}
	if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Max: usual.Max}); err != nil {
		t.Fatal(err)
	}
	do()
	if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual); err != nil {
		t.Fatal(err)
	}
}

func TestGatewayWithNoRoomKnowsItAndCanBePaused(t *testing.T) {
	dir := local.Dir(t.TempDir())
	var full bool
	var err error
	withNoRoom(t, func() {
		full = dir.Full()
		_, err = dir.SetPaused(task.Service(), true)
	})
	if !full || err != nil || !dir.Paused() {
		t.Errorf("full is %v, paused is %v, and the error is %v", full, dir.Paused(), err)
	}
	if dir.Full() {
		t.Error("it is still full when it has room")
	}
}
