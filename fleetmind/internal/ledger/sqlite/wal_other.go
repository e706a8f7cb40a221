//go:build !linux && !darwin

package sqlite

import (
	"path/filepath"
	"strings"
)

// onLocalDisk is false of a Windows share, by its UNC path or through a mapped drive.
func onLocalDisk(dir string) bool {
	resolved, err := filepath.EvalSymlinks(dir)
	return err == nil && !strings.HasPrefix(filepath.VolumeName(resolved), `\\`)
}
