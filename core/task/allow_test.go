package task_test

import (
	"errors"
	"testing"

	"github.com/clawcrew/clawcrew/core/task"
)

func allows(host string) task.Event { return asks(task.Move{Action: task.Allow, Note: host}) }

func blocksAfter(reason string, refused ...string) task.Event {
	return asks(task.Move{Action: task.Block, Worker: "forge", Note: reason, Refused: refused})
}

func TestOnlyAPersonAllowsAHostAndThatUnblocks(t *testing.T) {
	l := inRepo(t).must(blocksAfter("I need B.test", "a.test", "b.test", "localhost:80", "c.test"))
	same(t, "the offer", l.HostsToAllow(), []string{"b.test", "c.test", "a.test"})
	for _, role := range []task.Role{task.AsWorker, task.AsPM, task.AsReviewer, task.AsShell} {
		agent := task.Actor{Name: "forge", Agent: role != task.AsShell, Roles: []task.Role{role}}
		_, err := task.Next(l.Task, agent.Request(task.Move{Action: task.Allow, Note: "b.test"}), "try", epoch)
		if !errors.Is(err, task.NotAllowed) {
			t.Errorf("as %s: %v", role, err)
		}
	}
	for _, bad := range []string{"", "https://b.test/", "localhost:5432", "*.test", task.HostToken("never.test")} {
		if _, err := task.Next(l.Task, allows(bad), "try", epoch); err == nil {
			t.Errorf("%q is allowed", bad)
		}
	}
	l.must(allows(task.HostToken("b.test")))
	same(t, "its stage", l.Stage(), task.StageWorking)
	same(t, "its hosts", l.Lent, []string{"b.test"})
}

func TestOldButtonAllowsItsHostAndAnswersNoNewQuestion(t *testing.T) {
	l := inRepo(t).must(blocksAfter("No network", "a.test"), asks(task.Move{Action: task.Answer, Note: "Do without."}))
	l.must(blocksAfter("Euros or dollars?"))
	same(t, "hosts on offer", len(l.HostsToAllow()), 0)
	l.must(allows(task.HostToken("a.test")))
	same(t, "its stage", l.Stage(), task.StageBlocked)
	same(t, "its hosts", l.Lent, []string{"a.test"})
}
