// Package gen keeps the files that come from a plugin's Go declaration up to date.
package gen

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/tools/bridge"
	"github.com/clawcrew/clawcrew/tools/internal/workspace"
)

const tableStart, tableEnd = "<!-- config -->", "<!-- /config -->"

// Stale returns, by path, the right contents of each generated file that differs from them.
func Stale(ctx context.Context, plugin workspace.Plugin) (map[string]string, error) {
	out, err := workspace.Output(
		workspace.Command(ctx, plugin.Dir, workspace.BuildEnv(), "go", "run", "./cmd/"+plugin.Binary, "--declare"),
	)
	if err != nil {
		return nil, err
	}
	var generated bridge.Generated
	if err := json.Unmarshal([]byte(out), &generated); err != nil {
		return nil, err
	}
	return compare(plugin, generated)
}

func compare(plugin workspace.Plugin, generated bridge.Generated) (map[string]string, error) {
	manual, err := os.ReadFile(plugin.Manual)
	before, rest, _ := strings.Cut(string(manual), tableStart)
	_, after, found := strings.Cut(rest, tableEnd)
	if !found {
		return nil, errors.Join(
			fmt.Errorf("%s needs %s and %s around its config table", plugin.Manual, tableStart, tableEnd),
			err,
		)
	}
	want := map[string]string{plugin.Manual: before + tableStart + "\n" + generated.ConfigTable + tableEnd + after}
	for name, text := range generated.Files {
		want[filepath.Join(plugin.Dir, name)] = text
	}
	for path, text := range want {
		have, err := os.ReadFile(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		if string(have) == text {
			delete(want, path)
		}
	}
	return want, nil
}

// Write brings a plugin's generated files up to date, and returns the paths that changed.
func Write(ctx context.Context, plugin workspace.Plugin) ([]string, error) {
	stale, err := Stale(ctx, plugin)
	for path, text := range stale {
		err = errors.Join(err, os.WriteFile(path, []byte(text), 0o644))
	}
	return slices.Sorted(maps.Keys(stale)), err
}

// Check fails if a generated file is stale.
func Check(ctx context.Context, plugin workspace.Plugin) error {
	stale, err := Stale(ctx, plugin)
	if len(stale) > 0 {
		return fmt.Errorf("stale: %s; run `go run ./tools gen`", strings.Join(slices.Sorted(maps.Keys(stale)), ", "))
	}
	return err
}
