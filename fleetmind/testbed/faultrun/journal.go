package faultrun

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
)

type kind string

const (
	read      kind = "read"      // a task was read, and was in State
	attempted kind = "attempted" // the move Entry is about to be written, to give State
	written   kind = "written"   // the store said that the move What is written
	confirmed kind = "confirmed" // the ledger told the caller What that its move is made
	refused   kind = "refused"   // the ledger told the caller What that its move is not
	woken     kind = "woken"     // an agent began a run for the claim What
	posted    kind = "posted"    // a chat got a receipt for the action What
	struck    kind = "struck"    // the fault What happened
)

// record is one thing that a process saw. Times are of this machine's one clock.
type record struct {
	Kind       kind
	Task, What string
	State      state
	Entry      task.Entry
	From, At   int64
}

// journal is a file that a killed process leaves whole, since each record is one write.
type journal struct{ *os.File }

func openJournal(path string) (*journal, error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	return &journal{File: file}, err
}

func (j *journal) note(r record) {
	r.At = time.Now().UnixNano()
	if err := json.NewEncoder(j).Encode(r); err != nil {
		panic(err) // A run with a gap in its journal proves nothing.
	}
}

func readJournals(dir string) ([]record, error) {
	paths, err := filepath.Glob(filepath.Join(dir, "*.jsonl"))
	if err != nil {
		return nil, err
	}
	var records []record
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		for line := range bytes.Lines(text) {
			var r record
			if err := json.Unmarshal(line, &r); err != nil {
				continue // A kill can cut a write that spans two pages. What it announced never began.
			}
			records = append(records, r)
		}
	}
	return records, nil
}
