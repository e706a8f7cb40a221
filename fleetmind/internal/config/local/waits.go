package local

import "github.com/clawcrew/clawcrew/core/chat"

const waitsFile = "send-backs.json"

// Waits returns the presses of Send back whose reason is yet to come.
func (d Dir) Waits() ([]chat.Wait, error) { return read[[]chat.Wait](d, waitsFile) }

// NoteWaits replaces them.
func (d Dir) NoteWaits(all []chat.Wait) error { return write(d, waitsFile, all) }
