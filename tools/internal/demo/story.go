package demo

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/clawcrew/clawcrew/core/handoff"
	"github.com/clawcrew/clawcrew/tools/internal/gateway"
	"github.com/clawcrew/clawcrew/tools/internal/standin"
	"github.com/clawcrew/clawcrew/tools/internal/workspace"
)

// What the people and the model say.
const (
	askReview  = "Please have total.go reviewed."
	reviewTask = "Review total.go, and report what is wrong."
	finding    = "The sum starts at 1, not 0."
	askFix     = "Then get it fixed."
	taskID     = "0de1e9a7"
	askSignoff = "The fix is good. Sign it off and merge it."
	source     = "package shop\n\nfunc total(prices []int) int { sum := 1; for _, p := range prices { sum += p }; return sum }\n"
)

// story is the steps in order. Each is printed only once it has been observed.
type story struct {
	*gateway.Gateway
	// turn is the last request seen of the agent that the step is about.
	turn standin.Request
}

var steps = []struct {
	who, what string
	observe   func(*story, context.Context) error
}{
	{"gateway", "A Telegram DM reaches the main agent: " + askReview, (*story).dmArrives},
	{"Headcrab", "The agent is reminded to delegate.", (*story).reminded},
	{"spawn-agent", "spawn_agent starts the bundled reviewer.", (*story).reviewerStarts},
	{"Headcrab", "The reviewer gets its task wrapped, and intact.", (*story).wrapped},
	{"spawn-agent", "The reviewer reads the file, tries to write it, and is refused.", (*story).writeRefused},
	{"spawn-agent", "The main agent hears back, and so does the user: " + finding, (*story).parentHears},
	{"FleetMind", "Asked for a fix, the main agent creates task " + taskID + ": delegated.", (*story).created},
	{"FleetMind", "The worker service claims it, and wakes the builder: accepted.", (*story).woken},
	{"FleetMind", "The builder ships it, and may not sign it off: shipped.", (*story).shipped},
	{"FleetMind", "The receipt arrives in the Telegram chat.", (*story).receiptArrives},
	{"FleetMind", "The approver signs it off and merges it: signed off, merged.", (*story).merged},
	{"FleetMind", "The embedded ledger shows each step, by the agent entitled to it.", (*story).recorded},
}

// Play scripts the model, and prints each step as it is observed on a gateway that [Prepare] has set up.
func Play(ctx context.Context, out io.Writer, g *gateway.Gateway) error {
	s := &story{Gateway: g}
	s.script()
	if err := os.WriteFile(s.file(), []byte(source), 0o644); err != nil {
		return err
	}
	fmt.Fprintln(out)
	for n, step := range steps {
		if err := step.observe(s, ctx); err != nil {
			return fmt.Errorf("step %d did not happen (%s): %w", n+1, step.what, err)
		}
		fmt.Fprintf(out, "%2d. %-12s %s\n", n+1, step.who, step.what)
	}
	return nil
}

func (s *story) script() {
	type args = gateway.Config
	s.Model.Script(askReview, standin.Use("spawn_agent", args{"agent": "reviewer", "task": reviewTask}), standin.Say("A reviewer is on it."))
	s.Model.Script(reviewTask,
		standin.Use("read", args{"path": "total.go"}),
		standin.Use("write", args{"path": "total.go", "content": "rewritten"}),
		standin.Say(finding))
	s.Model.Script(askFix, standin.UseDeferred("fleetmind_task_create", args{
		"key": taskID, "project": "shop", "worker": "builder", "title": "Fix the total", "definitionOfDone": "The sum starts at 0",
	}), standin.Say("The builder has it."))
	s.Model.Script(taskID+" has been delegated",
		standin.UseDeferred("fleetmind_task_ship", args{"taskId": taskID, "worker": "builder", "summary": "It starts at 0 now"}),
		standin.UseDeferred("fleetmind_task_signoff", args{"taskId": taskID}))
}

func (s *story) file() string { return filepath.Join(s.Workspace, "total.go") }

// await waits until a turn has made some calls, and keeps that request.
func (s *story) await(ctx context.Context, prompt string, calls int) (err error) {
	s.turn, err = s.Model.Requests.Wait(ctx, fmt.Sprintf("the model to see %q", prompt), func(r standin.Request) bool {
		return standin.Prompted(prompt)(r) && len(r.Results()) == calls
	})
	return err
}

// answered waits for a turn's nth call, and checks its result.
func (s *story) answered(ctx context.Context, prompt string, n int, want string) error {
	if err := s.await(ctx, prompt, n); err != nil {
		return err
	}
	return holds(s.turn.Results()[n-1], want)
}

func holds(text, want string) error {
	if !strings.Contains(text, want) {
		return fmt.Errorf("expected %.80q in %.600q", want, text)
	}
	return nil
}

func (s *story) dmArrives(ctx context.Context) error {
	s.Telegram.DM(user, askReview)
	return s.await(ctx, askReview, 0)
}

func (s *story) reminded(context.Context) error { return holds(s.turn.System(), handoff.Reminder) }

func (s *story) reviewerStarts(ctx context.Context) error {
	if err := s.answered(ctx, askReview, 1, "childSessionKey"); err != nil {
		return err
	}
	if err := s.await(ctx, reviewTask, 0); err != nil {
		return err
	}
	return holds(s.turn.System(), "You review code.")
}

func (s *story) wrapped(context.Context) error {
	frame := handoff.FrameFor(reviewTask, true)
	return holds(s.turn.Prompt(), frame.Before+reviewTask+frame.After)
}

func (s *story) writeRefused(ctx context.Context) error {
	if err := s.await(ctx, reviewTask, 2); err != nil {
		return err
	}
	after, err := os.ReadFile(s.file())
	return cmp.Or(err, holds(s.turn.Results()[0], "sum := 1"), holds(string(after), source))
}

func (s *story) parentHears(ctx context.Context) error {
	if _, err := s.Model.Requests.Wait(ctx, "the parent's turn", standin.Announced(finding)); err != nil {
		return err
	}
	_, err := s.Telegram.Posts.Wait(ctx, "the finding in the chat", standin.Saying(finding))
	return err
}

func (s *story) created(ctx context.Context) error {
	s.Telegram.DM(user, askFix)
	return s.answered(ctx, askFix, 1, "delegated")
}

func (s *story) woken(ctx context.Context) error {
	if err := s.await(ctx, taskID+" has been delegated", 0); err != nil {
		return err
	}
	return holds(string(s.turn.Body), "agent=builder")
}

func (s *story) shipped(ctx context.Context) error {
	if err := s.answered(ctx, taskID+" has been delegated", 2, "not allowed"); err != nil {
		return err
	}
	return holds(s.turn.Results()[0], "is shipped")
}

func (s *story) receiptArrives(ctx context.Context) error {
	post, err := s.Telegram.Posts.Wait(ctx, "the receipt", standin.Saying("builder shipped task "+taskID))
	return cmp.Or(err, holds(post.Chat, user))
}

func (s *story) merged(ctx context.Context) error {
	task := gateway.Config{"taskId": taskID}
	turn, err := s.Play(ctx, "agent:approver:main", askSignoff,
		standin.UseDeferred("fleetmind_task_signoff", task), standin.UseDeferred("fleetmind_task_merge", task))
	return cmp.Or(err, holds(strings.Join(turn.Results(), "\n"), "is merged"))
}

// recorded reads the ledger's file with the command line, while the gateway has it open.
func (s *story) recorded(ctx context.Context) error {
	cmd := exec.CommandContext(ctx, filepath.Join(packages(s.Gateway), "fleetmind", "bin", "fleetmind-delegation"), "task", "get", "--task-id", taskID)
	cmd.Env = s.Env
	out, err := workspace.Output(cmd)
	history := strings.Join(strings.Fields(out), " ")
	for _, step := range []string{"create by main", "ack by worker service", "ship by builder", "signoff by approver", "merge by approver"} {
		err = cmp.Or(err, holds(history, step))
	}
	return err
}
