package faultrun

import (
	"context"
	"errors"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
)

// flakyStore journals each read and move of a task, and spoils some writes.
type flakyStore struct {
	ledger.Store
	member *member
}

func (s *flakyStore) Task(ctx context.Context, id string) (task.Task, error) {
	from := time.Now().UnixNano()
	t, err := s.Store.Task(ctx, id)
	if err == nil || errors.Is(err, ledger.ErrMissing) {
		s.member.note(record{Kind: read, Task: id, State: stateOf(&t), From: from})
	}
	return t, err
}

func (s *flakyStore) Write(ctx context.Context, w ledger.Write) error {
	m := s.member
	var move *record
	for _, change := range w.Tasks {
		history := change.New.History
		isMove := change.Old == nil || len(history) > len(change.Old.History)
		if isMove {
			move = &record{
				Kind:  attempted,
				Task:  change.New.ID,
				State: stateOf(change.New),
				Entry: history[len(history)-1],
			}
			m.note(*move)
		}
	}
	time.Sleep(time.Duration(m.roll(15)) * time.Millisecond) // Leaves room for a race, or a kill.
	if m.strikes("writes throttled", 4) {
		return errors.New("throttled")
	}
	err := s.Store.Write(ctx, w)
	changesOneTask := len(w.Tasks) == 1 && w.Tasks[0].Old != nil
	if m.Unconditional && changesOneTask && errors.Is(err, ledger.ErrConflict) {
		err = s.overwrite(ctx, w)
	}
	if err == nil && move != nil {
		m.note(record{Kind: written, Task: move.Task, What: move.Entry.Op})
	}
	if m.strikes("replies lost", 4) {
		return errors.New("the reply was lost")
	}
	return err
}

// overwrite is the planted bug: it writes whatever the task has become meanwhile.
func (s *flakyStore) overwrite(ctx context.Context, w ledger.Write) error {
	current, err := s.Store.Task(ctx, w.Tasks[0].New.ID)
	if err != nil {
		return err
	}
	w.Tasks = []ledger.Change[task.Task]{{Old: &current, New: w.Tasks[0].New}}
	return s.Store.Write(ctx, w)
}
