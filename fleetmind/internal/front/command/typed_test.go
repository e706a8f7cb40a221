package command

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/clawcrew/clawcrew/core/task"
)

func TestTypedLineReachesItsCommandWithItsArguments(t *testing.T) {
	words := task.Note{Name: "words", Required: true}
	aboutTask := Command{Subject: Task, Note: words, Chat: &InChat{Verb: "tag"}}
	aboutProject := Command{Subject: Project, Note: words, Chat: &InChat{Verb: "brief"}}
	commands := append(All(), &aboutTask, &aboutProject)

	for _, c := range []struct {
		typed   string
		command *Command
		request Request
	}{
		{typed: " ", command: &status},
		{typed: "List Sign off", command: &list, request: Request{Note: "Sign off"}},
		{typed: "Show 0000000A", command: &showTask, request: Request{ID: "0000000a"}},
		{typed: "show Plan-0000000A", command: &showPlan, request: Request{ID: "plan-0000000a"}},
		{typed: "undo 0000000a", command: &undoTask, request: Request{ID: "0000000a"}},
		{typed: "undo plan-1", command: &undoPlan, request: Request{ID: "plan-1"}},
		{typed: "start typo", command: &startPlan, request: Request{ID: "typo"}},
		{typed: "drop plan-1@AB Too big", command: &dropPlan, request: Request{ID: "plan-1", Seen: "ab", Note: "Too big"}},
		{typed: "tag 0000000A Later", command: &aboutTask, request: Request{ID: "0000000a", Note: "Later"}},
		{typed: "brief Calc Use tabs", command: &aboutProject, request: Request{ID: "Calc", Note: "Use tabs"}},
		{typed: "brief calc"},
		{typed: "abandon 0000000a"}, // This is a move on a task.
		{typed: "answer 0000000a yes"},
		{typed: "pause now"},
		{typed: "start"},
		{typed: "budget plan-1"},
	} {
		command, request := Parse(commands, c.typed)
		if command != c.command {
			t.Errorf("%q reaches %+v, want %+v", c.typed, command, c.command)
		}
		if diff := cmp.Diff(c.request, request); diff != "" {
			t.Errorf("%q (-want +got):\n%s", c.typed, diff)
		}
	}
}

func TestNoCommandHidesAnother(t *testing.T) {
	taken := map[string]bool{}
	claim := func(front, name string, c *Command) {
		key := fmt.Sprintf("%q in the %s (for a plan: %v)", name, front, c.Subject == Plan)
		isMove := c.Subject != Plan && task.CommandFor(task.Action(name)) != nil
		if taken[key] || isMove {
			t.Errorf("two commands are %s", key)
		}
		taken[key] = true
	}
	for _, c := range All() {
		if c.Chat != nil {
			claim("chat", c.Chat.Verb, c)
		}
		if c.Board != nil {
			claim("board", c.Board.Action, c)
		}
	}
}

func TestUsageListsViewsThenMovesThenActions(t *testing.T) {
	for _, part := range []string{
		"Or add:\nlist [stage, project or worker]\nshow ID\ndiff ID\ncost [days]\n",
		"\nsignoff ID\n",
		"\nstart PLAN\ndrop PLAN\nundo ID\nremember PROJECT words\npause\nresume\n",
		"show, answer, abandon and undo also take the id of a plan.",
	} {
		if !strings.Contains(Usage(), part) {
			t.Errorf("no %q in:\n%s", part, Usage())
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("drop plan-0000000a@00000000 why")
	f.Add("SHOW\u00a0\xff")
	f.Fuzz(func(t *testing.T, typed string) {
		c, r := Parse(All(), typed)
		if c == nil {
			return
		}
		if !IsVerb(c.Chat.Verb) || !strings.Contains(typed, r.Note) {
			t.Errorf("%q gives the verb %q and the note %q", typed, c.Chat.Verb, r.Note)
		}
	})
}
