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
	declare := workspace.Command(
		ctx,
		plugin.Dir,
		workspace.BuildEnv(),
		"go",
		"run",
		"./cmd/"+plugin.Binary,
		"--declare",
	)
	out, err := workspace.Output(declare)
	if err != nil {
		return nil, err
	}
	var generated bridge.Generated
	if err := json.Unmarshal([]byte(out), &generated); err != nil {
		return nil, fmt.Errorf("read the declaration of %s: %w", plugin.Module, err)
	}
	return compare(plugin, generated)
}

func compare(plugin workspace.Plugin, generated bridge.Generated) (map[string]string, error) {
	manual, err := withConfigTable(plugin.Manual, generated.ConfigTable)
	if err != nil {
		return nil, err
	}
	want := map[string]string{plugin.Manual: manual}
	for name, text := range generated.Files {
		want[filepath.Join(plugin.Dir, name)] = text
	}

	stale := map[string]string{}
	for path, text := range want {
		have, err := os.ReadFile(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("read a generated file: %w", err)
		}
		if string(have) != text {
			stale[path] = text
		}
	}
	return stale, nil
}

// withConfigTable returns the text of a manual, with a table in place of the one that it has.
func withConfigTable(manual, table string) (string, error) {
	text, err := os.ReadFile(manual)
	if err != nil {
		return "", fmt.Errorf("read the manual: %w", err)
	}
	before, rest, _ := strings.Cut(string(text), tableStart)
	_, after, found := strings.Cut(rest, tableEnd)
	if !found {
		return "", fmt.Errorf("%s needs %s and %s around its config table", manual, tableStart, tableEnd)
	}
	return before + tableStart + "\n" + table + tableEnd + after, nil
}

// Write brings a plugin's generated files up to date, and returns the paths that changed.
func Write(ctx context.Context, plugin workspace.Plugin) ([]string, error) {
	stale, err := Stale(ctx, plugin)
	if err != nil {
		return nil, err
	}
	var written []string
	for _, path := range slices.Sorted(maps.Keys(stale)) {
		if err := os.WriteFile(path, []byte(stale[path]), 0o644); err != nil {
			return written, fmt.Errorf("write a generated file: %w", err)
		}
		written = append(written, path)
	}
	return written, nil
}

// Check fails if a generated file is stale.
func Check(ctx context.Context, plugin workspace.Plugin) error {
	stale, err := Stale(ctx, plugin)
	if err != nil {
		return err
	}
	if len(stale) > 0 {
		paths := slices.Sorted(maps.Keys(stale))
		return fmt.Errorf("stale: %s; run `go run ./tools gen`", strings.Join(paths, ", "))
	}
	return nil
}
