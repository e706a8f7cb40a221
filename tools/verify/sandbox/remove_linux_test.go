package sandbox_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"

	"github.com/clawcrew/clawcrew/tools/verify/sandbox"
)

func TestReadOnlyFoldersAreRemoved(t *testing.T) {
	if os.Geteuid() == 0 { // Nothing is read-only to root. This thread, which ends with the test, uses files as nobody.
		runtime.LockOSThread()
		if err := syscall.Setfsuid(65534); err != nil {
			t.Fatal(err)
		}
	}
	folder, err := os.MkdirTemp("", "read-only-")
	if err != nil {
		t.Fatal(err)
	}
	inner := filepath.Join(folder, "cache", "module")
	if err := errors.Join(
		os.MkdirAll(inner, 0o700),
		os.WriteFile(filepath.Join(inner, "a.go"), nil, 0o400),
		os.Chmod(inner, 0o500),
		os.Chmod(filepath.Dir(inner), 0),
	); err != nil {
		t.Fatal(err)
	}
	if err := os.RemoveAll(folder); !errors.Is(err, fs.ErrPermission) {
		t.Fatalf("a plain removal gave %v", err)
	}
	if err := sandbox.RemoveAll(folder); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(folder); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("it is still there: %v", err)
	}
}
