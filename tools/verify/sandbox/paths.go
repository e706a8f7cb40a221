package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/clawcrew/clawcrew/core/confinement"
)

// realPath returns where a path leads, if anything is there.
func realPath(path string) (target string, exists bool) {
	if path == "" {
		return "", false
	}
	target, err := filepath.EvalSymlinks(path)
	return confinement.UsualName(target), err == nil
}

// realPaths returns where some paths lead, and leaves out those that lead nowhere.
func realPaths(paths ...string) []string {
	var targets []string
	for _, path := range paths {
		if target, exists := realPath(path); exists {
			targets = append(targets, target)
		}
	}
	return targets
}

func exists(path string) bool {
	_, found := realPath(path)
	return found
}

// Real returns where an absolute path leads, whether or not its last parts exist.
// A link that leads nowhere is an error.
func Real(path string) (string, error) {
	_, err := os.Lstat(path)
	isRoot := path == filepath.Dir(path)
	if isRoot || !errors.Is(err, fs.ErrNotExist) {
		return filepath.EvalSymlinks(path)
	}
	parent, err := Real(filepath.Dir(path))
	if err != nil {
		return "", err
	}
	return filepath.Join(parent, filepath.Base(path)), nil
}

// RemoveAll is like os.RemoveAll, but also removes read-only folders, such as those that Go makes in its cache.
func RemoveAll(path string) error {
	if err := os.RemoveAll(path); !errors.Is(err, fs.ErrPermission) {
		return err
	}
	makeWritable := func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	}
	_ = filepath.WalkDir(path, makeWritable) // The second removal reports what is left.
	return os.RemoveAll(path)
}
