package chat_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/fleetmind/internal/front/command"

	"github.com/google/go-cmp/cmp"

	"github.com/clawcrew/clawcrew/core/budget"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config/local"
	"github.com/clawcrew/clawcrew/fleetmind/internal/front/chat"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
)

func TestMain(m *testing.M) { ledgertest.Main(m) }

var person = task.Actor{Name: "telegram:7", Roles: []task.Role{task.AsApprover}}

type phone struct {
	*ledgertest.Fixture
	t        testing.TB
	commands *chat.Commands
}

func newPhone(t testing.TB, f *ledgertest.Fixture) phone {
	return phone{f, t, &chat.Commands{Ledger: f.Ledger, Dir: local.In(t.TempDir()), Resumed: func() {}}}
}

// say sends a command, and fails unless the answer has the parts.
func (p phone) say(command string, parts ...string) string {
	p.t.Helper()
	answer := p.commands.Answer(p.t.Context(), person, command)
	for _, part := range parts {
		if !strings.Contains(answer, part) {
			p.t.Errorf("no %q in the answer to %q:\n%s", part, command, answer)
		}
	}
	return answer
}

func (p phone) add(n int, title string, actions ...task.Action) string {
	return p.Do(p.Add(func(d *task.Draft) { d.ID, d.Title = fmt.Sprintf("%08x", n), title }), actions...)
}

func (p phone) overspend(id string) {
	spent := task.RecordSpend(budget.Reading{Meter: "run", Usage: budget.Usage{Tokens: 1200, Cost: 0.5}})
	_, err := p.Update(p.t.Context(), id, task.All(spent, task.BlockFor(task.ByBudget, "Its budget is spent.")))
	ledgertest.Must(p.t, err)
}

func TestMoveTakesSeveralIdsHoweverTheyAreTyped(t *testing.T) {
	for _, ids := range []string{"0000000a,0000000b", "0000000a, 0000000B", "0000000a 0000000b", "0000000a\u00a0,0000000b,", "0000000a\n0000000b 0000000a"} {
		p := newPhone(t, ledgertest.SQLite(t))
		p.add(10, "", task.Ack, task.Ship)
		p.add(11, "", task.Ack, task.Ship)
		const want = "Task 0000000a is signed off.\nTask 0000000b is signed off."
		if diff := cmp.Diff(want, p.say("Signoff "+ids)); diff != "" {
			t.Errorf("%q: %s", ids, diff)
		}
	}
}

func TestOneRefusalLeavesTheOtherMovesStanding(t *testing.T) {
	p := newPhone(t, ledgertest.SQLite(t))
	a, b := p.add(10, ""), p.add(11, "", task.Abandon)
	p.say(
		"reassign "+b+",0000dead,"+a+" pixel It knows CSS.",
		"which is final",
		"no such task",
		a+" is delegated to pixel",
	)
	p.say("abandon "+strings.Repeat(a+",", 51), "at most 50")
	p.say("abandon 12", "not a task id")
	p.say("sing off", "Use: /fleetmind")
}

func TestAnswerThatLooksLikeAnIdIsStillAnAnswer(t *testing.T) {
	p := newPhone(t, ledgertest.SQLite(t))
	id := p.add(10, "", task.Block)
	p.say("answer "+id+" deadbeef", "gets your answer")
	if got := p.Task(id).UnblockedReason; got != "deadbeef" {
		t.Errorf("the worker reads %q", got)
	}
}

func TestBlankAnswerIsRefused(t *testing.T) {
	p := newPhone(t, ledgertest.SQLite(t))
	id := p.add(10, "", task.Block)
	p.say("answer "+id+" ", "the answer is empty")
	p.say("answer "+id+" \u200b", "the answer is empty")
}

func TestBudgetIsRaisedOnlyByAnAnswerThatNamesOne(t *testing.T) {
	p := newPhone(t, ledgertest.SQLite(t))
	n := 0
	for answer, want := range map[string]int64{
		"maxTokens=5000": 5000, "Go on —max-tokens 2.5M please": 2_500_000, "10,000 tokens": 10_000, "3k": 3000, "go on": 0, "maxTokens=1200": 0,
	} {
		n++
		id := p.add(n, "", task.Ack)
		p.overspend(id)
		reply := p.say("answer " + id + " " + answer)
		got := p.Task(id)
		blocked := got.Status == task.Blocked
		offersABudget := strings.Contains(reply, "maxTokens=2400")
		if got.MaxTokens != want || blocked != offersABudget || blocked != (want == 0) {
			t.Errorf("%q gave a budget of %d, and: %s", answer, got.MaxTokens, reply)
		}
	}
	id := p.add(99, "", task.Block)
	p.say("answer " + id + " 8080 is the port")
	if p.Task(id).MaxTokens != 0 {
		t.Error("a number in an answer to a question became a budget")
	}
}

func TestMorningViewPutsWhatNeedsThePersonFirst(t *testing.T) {
	ledgertest.Each(t, func(t *testing.T, f *ledgertest.Fixture) {
		p := newPhone(t, f)
		p.say("", "Nothing needs you.")
		p.Now = func() time.Time { return time.Now().Add(-48 * time.Hour) }
		p.add(1, "Long ago", task.Ack, task.Ship, task.Signoff, task.Merge)
		old := p.add(2, "Begun long ago", task.Ack, task.Ship)
		p.Now = time.Now
		p.Do(old, task.Signoff, task.Merge)
		p.add(3, "Login", task.Ack, task.Ship)
		p.add(4, "Logo", task.Block)
		p.overspend(p.add(5, "Search", task.Ack))
		p.add(6, "Footer", task.Ack)
		p.add(7, "Header")
		const want = `Needs you (3)
sign-off: 00000003 Login
/fleetmind signoff 00000003
question: 00000004 Logo
│ note on block
/fleetmind answer 00000004 …
budget: 00000005 Search
│ Its budget is spent.
/fleetmind answer 00000005 maxTokens=2400

Running (1)
00000006 Footer · working, forge

Waiting or queued (1): 00000007

Landed or done in the last day (1)
00000002 Begun long ago

Spent on these tasks: 1,200 tokens ($0.50)`
		if diff := cmp.Diff(want, p.say("")); diff != "" {
			t.Error(diff)
		}
	})
}

func TestNoCrowdHidesATaskThatNeedsThePerson(t *testing.T) {
	p := newPhone(t, ledgertest.SQLite(t))
	var needy []string
	for n := range 100 {
		if n < 12 {
			needy = append(needy, p.add(n, "A question", task.Block))
		} else {
			p.add(n, "At work", task.Ack)
		}
	}
	if lines := strings.Count(p.say("", needy...), "\n"); lines > 25 {
		t.Errorf("the morning view has %d lines", lines)
	}
	p.say("list", append(needy, "And 80 more")...)
	for filter, want := range map[string]int{"Blocked": 12, "question": 12, "working": 21, "forge": 21, "demo": 21, "sign-off": 1} {
		if got := strings.Count(p.say("list "+filter), "\n") + 1; got != want {
			t.Errorf("list %s has %d lines, want %d", filter, got, want)
		}
	}
}

func TestOnlookerReadsAndChangesNothing(t *testing.T) {
	p := newPhone(t, ledgertest.SQLite(t))
	id := p.add(10, "", task.Ack, task.Ship)
	p.say("show "+id, "Allowed now: signoff, rework, update, reassign, abandon")
	p.say("diff "+id, "has no repo")
	onlooker := task.Actor{Name: "telegram:8"}
	if shown := p.commands.Answer(t.Context(), onlooker, "show "+id); strings.Contains(shown, "Allowed now") {
		t.Error(shown)
	}
	for _, command := range []string{"pause", "resume", "signoff " + id, "abandon " + id, "answer " + id + " no"} {
		if answer := p.commands.Answer(t.Context(), onlooker, command); !strings.HasPrefix(answer, "not allowed") {
			t.Errorf("%s: %s", command, answer)
		}
	}
}

func FuzzCommand(f *testing.F) {
	for _, seed := range []string{"", "list <!channel>", "answer 0000000a maxTokens=1e9 <@U1>", "signoff 0000000a@00000000,", "reassign 0000000a <!here>", "show \xff"} {
		f.Add(seed)
	}
	p := newPhone(f, ledgertest.SQLite(f))
	p.add(10, "", task.Block)
	f.Fuzz(func(t *testing.T, command string) {
		answer := p.commands.Answer(t.Context(), person, command)
		if answer == "" || strings.ContainsAny(answer, "<>") {
			t.Errorf("the answer is %q", answer)
		}
	})
}

func TestMoneyIsReadAsPeopleTypeIt(t *testing.T) {
	p := newPhone(t, ledgertest.SQLite(t))
	n := 0
	for answer, want := range map[string]float64{
		"maxCost=5": 5, "Go on —max-cost $2.50.": 2.5, "MaxCost: 2,50 please": 2.5, "$4": 4, "7 dollars": 7, "maxCost=1,000": 0, "maxCost=-3": 0, "maxCost=1e99": 0, "3 more tries": 0,
	} {
		n++
		id := p.add(n, "", task.Ack)
		spent, err := p.Update(
			t.Context(),
			id,
			task.RecordSpend(budget.Reading{Meter: "run", Usage: budget.Usage{Tokens: 1, Cost: 1}}),
		)
		ledgertest.Must(t, err)
		_, err = p.Update(t.Context(), id, task.OverBudget(&spent, budget.Budget{Cost: 1}))
		ledgertest.Must(t, err)
		reply := p.say("answer " + id + " " + answer)
		blocked := p.Task(id).Status == task.Blocked
		if p.Task(id).MaxCost != want || blocked != (want == 0) {
			t.Errorf("%q gave a budget of %v, and: %s", answer, p.Task(id).MaxCost, reply)
		}
	}
}

func TestEveryListedCommandWorksWithoutItsSlash(t *testing.T) {
	for _, c := range command.All() {
		if c.Chat == nil {
			continue
		}
		if _, isCommand := chat.Unslashed("<@U0BOT> FleetMind " + c.Chat.Verb); !isCommand {
			t.Errorf("%q is not taken for a command", c.Chat.Verb)
		}
	}
	if _, isCommand := chat.Unslashed("fleetmind is slow today"); isCommand {
		t.Error("a remark is taken for a command")
	}
}
