package results

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// journalEntry is one test, as a hook in its runner writes it. With no status, it says only that the runner has started.
type journalEntry struct {
	Runner string
	Name   []string
	Status Status
}

// ReadJournal adds the tests of a journal, which has a JSON object for each.
// A runner that is killed may leave the last one unfinished, and that test counts as missing.
func (r *Run) ReadJournal(journal io.Reader) error {
	decoder := json.NewDecoder(journal)
	for {
		var entry journalEntry
		err := decoder.Decode(&entry)
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("read a journal of tests: %w", err)
		}
		if len(r.Runners) < maxRunners {
			r.saw(entry.Runner[:min(len(entry.Runner), maxName)])
		}
		switch entry.Status {
		case Passed, Failed, Skipped:
			r.add(entry.Status, entry.Name...)
		case "":
		default:
			return fmt.Errorf("a journal of tests has the unknown status %.40q", entry.Status)
		}
	}
}

// maxRunners bounds the names that a journal, which a change's code can write to, may add.
const maxRunners = 32
