package gateway

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Config is openclaw.json, or a part of it.
type Config map[string]any

// Get follows a dotted path, and returns nil where it leads nowhere.
func (c Config) Get(path string) any {
	var value any = map[string]any(c)
	for key := range strings.SplitSeq(path, ".") {
		object, _ := value.(map[string]any)
		value = object[key]
	}
	return value
}

func (g *Gateway) configFile() string { return filepath.Join(g.StateDir, "openclaw.json") }

// ReadConfig reads the gateway's config.
func (g *Gateway) ReadConfig() (Config, error) {
	config := Config{}
	text, err := os.ReadFile(g.configFile())
	if errors.Is(err, fs.ErrNotExist) {
		return config, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read the gateway's config: %w", err)
	}
	if err := json.Unmarshal(text, &config); err != nil {
		return nil, fmt.Errorf("parse the gateway's config: %w", err)
	}
	return config, nil
}

// Configure sets the value at each dotted path, or removes it for nil. A
// running gateway notices within a moment, and reloads what changed.
// Let a running gateway see one change before the next: after two at once it stops watching the file.
func (g *Gateway) Configure(changes Config) error {
	config, err := g.ReadConfig()
	if err != nil {
		return err
	}
	for _, path := range slices.Sorted(maps.Keys(changes)) {
		value, err := asPlainJSON(changes[path])
		if err != nil {
			return fmt.Errorf("set %s: %w", path, err)
		}
		set(config, path, value)
	}
	if err := g.writeConfig(config); err != nil {
		return fmt.Errorf("write the gateway's config: %w", err)
	}
	return nil
}

// asPlainJSON returns a value as JSON decodes it, so that a later path finds plain maps to descend into.
func asPlainJSON(value any) (any, error) {
	text, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	var plain any
	err = json.Unmarshal(text, &plain)
	return plain, err
}

// writeConfig replaces the file in one step, since a running gateway may read it at any moment.
func (g *Gateway) writeConfig(config Config) error {
	text, err := json.MarshalIndent(config, "", "  ")
	if err != nil {
		return err
	}
	next := g.configFile() + ".next"
	if err := os.WriteFile(next, text, 0o600); err != nil {
		return err
	}
	return os.Rename(next, g.configFile())
}

func set(object map[string]any, path string, value any) {
	key, rest, deeper := strings.Cut(path, ".")
	switch {
	case deeper:
		inner, ok := object[key].(map[string]any)
		if !ok {
			inner = map[string]any{}
			object[key] = inner
		}
		set(inner, rest, value)
	case value == nil:
		delete(object, key)
	default:
		object[key] = value
	}
}
