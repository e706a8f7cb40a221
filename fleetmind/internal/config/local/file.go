package local

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/natefinch/atomic"

	"github.com/clawcrew/clawcrew/core/text"
)

// version is the format of every file here.
const version = 1

type file[T any] struct {
	Version int `json:"version"`
	Content T   `json:"content"`
}

// read returns the content of a file, or the zero value if the file is not there.
func read[T any](d Dir, name string) (T, error) {
	path := d.Path(name)
	var f file[T]
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return f.Content, nil
	}
	if err == nil {
		err = json.Unmarshal(data, &f)
	}
	if err != nil {
		return f.Content, fmt.Errorf("cannot read %s; mend or remove it: %w", path, err)
	}
	if f.Version != version {
		const format = "%s has version %d, and this release knows version %d; upgrade the plugin"
		return f.Content, fmt.Errorf(format, path, f.Version, version)
	}
	return f.Content, nil
}

// write replaces a file in one step, so that no reader sees half of it.
func write[T any](d Dir, name string, content T) error {
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return fmt.Errorf("make the folder for %s: %w", name, err)
	}
	data := text.JSON(file[T]{Version: version, Content: content}, "")
	if err := atomic.WriteFile(d.Path(name), bytes.NewReader(data)); err != nil {
		return fmt.Errorf("write %s: %w", d.Path(name), err)
	}
	return nil
}
