package plan

import (
	"errors"
	"slices"

	"github.com/clawcrew/clawcrew/core/task"
)

// Member is one task of a plan.
type Member struct {
	ID  string `json:"task_id"`
	Key string `json:"key,omitempty"`
	// Call is a digest of the call that added it, by which a repeat of that call adds nothing.
	Call string `json:"call"`
	// Unasked marks a task that the PM added when it was woken for the plan, and that no person had to start.
	Unasked bool `json:"unasked,omitempty"`
}

// KeyOf returns the key of one of the plan's tasks, or "".
func (p *Plan) KeyOf(id string) string {
	for _, m := range p.Members {
		if m.ID == id {
			return m.Key
		}
	}
	return ""
}

func (p *Plan) idOf(key string) (id string, found bool) {
	for _, m := range p.Members {
		if key != "" && m.Key == key {
			return m.ID, true
		}
	}
	return "", false
}

func (p *Plan) hasTask(id string) bool {
	return slices.ContainsFunc(p.Members, func(m Member) bool { return m.ID == id })
}

// hasCall reports whether a call has added its tasks already.
func (p *Plan) hasCall(call string) bool {
	return slices.ContainsFunc(p.Members, func(m Member) bool { return m.Call == call })
}

// freeID returns the id of the plan's next task. It steps over those of other plans' tasks. If this plan's own
// task has it, another process is ahead of us: our write must then clash with that one's, and not double it.
func (p *Plan) freeID(records Records) (string, error) {
	for n := 0; ; n++ {
		id := shortDigest(p.ID, len(p.Members), n)
		if p.hasTask(id) {
			continue
		}
		t, err := records.Task(id)
		switch {
		case errors.Is(err, task.NoSuchTask):
			return id, nil
		case err != nil:
			return "", err
		case t.Plan == p.ID:
			return id, nil
		}
	}
}
