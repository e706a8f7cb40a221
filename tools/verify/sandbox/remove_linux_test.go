package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"
)

func TestReadOnlyFoldersAreRemoved(t *testing.T) {
	// Nothing is read-only to root. So this thread, which ends with the test, uses files as another user.
	if os.Geteuid() == 0 {
		runtime.LockOSThread()
		must(t, syscall.Setfsuid(nobody))
	}
	folder, err := os.MkdirTemp("", "read-only-")
	must(t, err)
	inner := filepath.Join(folder, "cache", "module")
	must(t, os.MkdirAll(inner, 0o700))
	must(t, os.WriteFile(filepath.Join(inner, "a.go"), nil, 0o400))
	must(t, os.Chmod(inner, 0o500))
	must(t, os.Chmod(filepath.Dir(inner), 0))
	if err := os.RemoveAll(folder); !errors.Is(err, fs.ErrPermission) {
		t.Fatalf("a plain removal gave %v", err)
	}

	must(t, RemoveAll(folder))
	if _, err := os.Stat(folder); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("it is still there: %v", err)
	}
}
