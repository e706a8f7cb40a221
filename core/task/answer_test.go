package task_test

import (
	"errors"
	"testing"

	"github.com/clawcrew/clawcrew/core/task"
)

func TestAnswerThatShowsNothingIsRefused(t *testing.T) {
	for _, m := range []struct {
		action task.Action
		status task.Status
	}{{task.Answer, task.Blocked}, {task.Answer, task.Accepted}, {task.Unblock, task.Blocked}} {
		for _, words := range []string{" ", "\t\r\n", "\u00a0", "\u200b", "\u3164"} {
			_, err := task.Next(
				in(t, m.status, task.RequiresSignoff),
				asks(task.Move{Action: m.action, Note: words}),
				"op",
				epoch,
			)
			if !errors.Is(err, task.BadInput) {
				t.Errorf("%s %q on a task that is %s: %v", m.action, words, m.status, err)
			}
		}
	}
}
