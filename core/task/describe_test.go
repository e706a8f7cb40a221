package task_test

import (
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/core/task"
)

func TestDescriptionHoldsNothingThatATerminalObeys(t *testing.T) {
	block := asks(task.Move{Action: task.Block, Worker: "forge", Note: "a\x1b[2J\rb\nc"})
	description := lifeFrom(t, task.Delegated).must(block).Describe(100, epoch)
	if strings.ContainsAny(description, "\x1b\r") || !strings.Contains(description, "block by someone: a [2J b c\n") {
		t.Errorf("got %q", description)
	}
}
