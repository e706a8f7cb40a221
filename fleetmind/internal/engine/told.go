package engine

import (
	"maps"
	"sync"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
)

// told remembers when each conversation heard of a trouble, so that one which holds up many tasks is told once.
// A scope is whatever has to work again before the trouble is told again, such as a project's checks or a day.
type told struct {
	mu     sync.Mutex
	scopes map[string]map[telling]time.Time
}

type telling struct {
	cause string
	to    task.Route
}

// claim notes that a task's conversation is told of a cause, and reports whether that is the first time.
func (t *told) claim(scope, cause string, about *task.Task) (first bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	route, _ := about.Route()
	key := telling{cause: cause, to: route}
	if _, known := t.scopes[scope][key]; known {
		return false
	}
	if t.scopes == nil {
		t.scopes = map[string]map[telling]time.Time{}
	}
	if t.scopes[scope] == nil {
		t.scopes[scope] = map[telling]time.Time{}
	}
	t.scopes[scope][key] = time.Now()
	return true
}

// forget is for a step that has succeeded. It says nothing of a trouble that came after it began.
func (t *told) forget(scope string, began time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.scopes[scope], func(_ telling, at time.Time) bool { return !at.After(began) })
	if len(t.scopes[scope]) == 0 {
		delete(t.scopes, scope)
	}
}

// warnOnce logs a warning, unless it has done so for the same scope.
func (e *Engine) warnOnce(scope, message string, args ...any) {
	first := e.told.claim(scope, message, &task.Task{})
	if first {
		e.log.Warn(message, args...)
	}
}
