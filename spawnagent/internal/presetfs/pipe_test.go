//go:build unix

package presetfs

import (
	"path/filepath"
	"syscall"
	"testing"
)

func TestAPipeIsRefusedUnopened(t *testing.T) {
	root := t.TempDir()
	must(t, syscall.Mkfifo(filepath.Join(root, "reviewer.md"), 0o600))
	refuses(t, root, "not a regular file")
}
