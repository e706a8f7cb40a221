//go:build conformance

package ledgertest

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
)

// Records decodes a file of records that were taken from FleetMind's own programs.
func Records[T any](t testing.TB, name string) (records T) {
	t.Helper()
	path := filepath.Join(os.Getenv("CLAWCREW_CONFORMANCE"), "fleetmind", name)
	data, err := os.ReadFile(path) //nolint:gosec // The tester names the folder.
	Must(t, err)
	Must(t, json.Unmarshal(data, &records))
	return records
}

// Plain returns an item as ordinary JSON values.
func Plain(item Item) map[string]any {
	plain := map[string]any{}
	for name, typed := range item {
		for kind, value := range typed {
			switch kind {
			case "N":
				value = json.Number(value.(string))
			case "NULL":
				value = nil
			case "M":
				value = Plain(Recast[Item](value))
			}
			plain[name] = value
		}
	}
	return plain
}

// Recast passes a value through JSON.
func Recast[T any](value any) (out T) {
	if err := json.Unmarshal(text.JSON(value, ""), &out); err != nil {
		panic(err)
	}
	return out
}

// Seed stores a task's item as FleetMind would have, in place of any with its id.
func (f *Fixture) Seed(item Item) {
	if f.Table != nil {
		f.Table.Put(item)
		return
	}
	change := ledger.Change[task.Task]{New: new(Recast[task.Task](Plain(item)))}
	if old, err := f.Get(f.t.Context(), change.New.ID); err == nil {
		change.Old = &old
	}
	Must(f.t, f.Store.Write(f.t.Context(), ledger.Write{Tasks: []ledger.Change[task.Task]{change}}))
}
