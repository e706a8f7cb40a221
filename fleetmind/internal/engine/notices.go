package engine

import (
	"maps"
	"sync"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
)

// sentNotices remembers when each conversation heard of a trouble that holds up many tasks.
type sentNotices struct {
	mu     sync.Mutex
	scopes map[string]map[any]time.Time
}

func (t *sentNotices) first(scope, cause string, about *task.Task) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.scopes == nil {
		t.scopes = map[string]map[any]time.Time{}
	}
	if t.scopes[scope] == nil {
		t.scopes[scope] = map[any]time.Time{}
	}
	to, _ := about.Route()
	key := [2]any{cause, to}
	_, known := t.scopes[scope][key]
	if !known {
		t.scopes[scope][key] = time.Now()
	}
	return !known
}

// forget is for a step that has succeeded. It says nothing of a trouble that came after it began.
func (t *sentNotices) forget(scope string, began time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.scopes[scope], func(_ any, at time.Time) bool { return !at.After(began) })
	if len(t.scopes[scope]) == 0 {
		delete(t.scopes, scope)
	}
}
