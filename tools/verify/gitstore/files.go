package gitstore

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/natefinch/atomic"

	"github.com/clawcrew/clawcrew/tools/verify/sandbox"
)

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// readText returns the text of a small file without its last line break, or "" if it cannot be read.
func readText(path ...string) string {
	content, _ := os.ReadFile(filepath.Join(path...))
	return strings.TrimSuffix(string(content), "\n")
}

// writeFile writes a whole file or nothing, and makes its folder.
func writeFile(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return atomic.WriteFile(path, strings.NewReader(content))
}

// copyFile copies a file with its time, by which git judges an index. It replaces to, whole or not at all.
func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	if err := atomic.WriteFile(to, source); err != nil {
		return err
	}
	return errors.Join(os.Chmod(to, info.Mode()), os.Chtimes(to, info.ModTime(), info.ModTime()))
}

// makeEmpty puts an empty folder in place of whatever is at a path.
func makeEmpty(folder string) error {
	if err := sandbox.RemoveAll(folder); err != nil {
		return err
	}
	return os.MkdirAll(folder, 0o700)
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
