package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"

	"github.com/natefinch/atomic"
)

// The file tool runs inside a cell, so the mechanism decides what it may touch, whatever links a path has in it.

// fileOperations each take a path, and perhaps another. A file's content goes through standard input and output.
var fileOperations = map[string]func(path, other string) error{
	"read":       func(path, _ string) error { return printFile(path) },
	"write":      func(path, _ string) error { return replaceFile(path) },
	"create":     func(path, _ string) error { return createFile(path) },
	"stat":       func(path, _ string) error { return printStat(path) },
	"list":       func(path, _ string) error { return printEntries(path) },
	"mkdir":      func(path, _ string) error { return os.MkdirAll(path, 0o777) },
	"remove":     func(path, _ string) error { return os.Remove(path) },
	"remove-all": func(path, _ string) error { return os.RemoveAll(path) },
	"rename":     os.Rename,
}

// errorCodes are the names that a caller may want to tell apart.
var errorCodes = map[syscall.Errno]string{
	syscall.ENOENT:  "ENOENT",
	syscall.ENOTDIR: "ENOTDIR",
	syscall.EEXIST:  "EEXIST",
	syscall.EISDIR:  "EISDIR",
	syscall.EACCES:  "EACCES",
}

// UnconfinedFileTool is like [Cell.FileTool], but has all of the user's access.
func UnconfinedFileTool() ([]string, error) {
	if !canLaunch.Load() {
		return nil, ErrNoLauncher
	}
	self, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("find the file tool: %w", err)
	}
	return []string{self, filesFlag}, nil
}

// useFile is the main function of the file tool. It takes one of the fileOperations, and its paths.
// If that fails, it exits with 1, and prints the error's code and message as JSON on standard error.
func useFile(args []string) (status int, err error) {
	operation, known := fileOperations[args[0]]
	if !known {
		return 0, fmt.Errorf("no file operation is named %q", args[0])
	}
	failure := operation(args[1], args[len(args)-1])
	if failure == nil {
		return 0, nil
	}
	errno, _ := errors.AsType[syscall.Errno](failure)
	report := map[string]string{"code": errorCodes[errno], "message": failure.Error()}
	return 1, json.NewEncoder(os.Stderr).Encode(report)
}

// checkRegular refuses a folder, and a pipe or a device, on which a read or a write could wait for ever.
func checkRegular(path string) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return &fs.PathError{Op: "open", Path: path, Err: syscall.EISDIR}
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a regular file", path)
	}
	return nil
}

func printFile(path string) error {
	if err := checkRegular(path); err != nil {
		return err
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(os.Stdout, file)
	return err
}

// replaceFile keeps a file's mode and the links to it, and leaves the old content if it cannot write all of the new.
func replaceFile(path string) error {
	err := checkRegular(path)
	if errors.Is(err, fs.ErrNotExist) {
		return createFile(path)
	}
	if err != nil {
		return err
	}
	target, _ := realPath(path)
	return atomic.WriteFile(target, os.Stdin)
}

// createFile fails if anything is at the path already.
func createFile(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := io.Copy(file, os.Stdin); err != nil {
		return err
	}
	return file.Close()
}

func printStat(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	kind := "other"
	switch {
	case info.IsDir():
		kind = "directory"
	case info.Mode().IsRegular():
		kind = "file"
	}
	stat := map[string]any{"type": kind, "size": info.Size(), "mtimeMs": info.ModTime().UnixMilli()}
	return json.NewEncoder(os.Stdout).Encode(stat)
}

func printEntries(path string) error {
	entries, err := os.ReadDir(path)
	if err != nil {
		return err
	}
	listed := []map[string]any{}
	for _, entry := range entries {
		listed = append(listed, map[string]any{"name": entry.Name(), "isDirectory": entry.IsDir()})
	}
	return json.NewEncoder(os.Stdout).Encode(listed)
}
