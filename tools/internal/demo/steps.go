package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/clawcrew/clawcrew/core/handoff"
	"github.com/clawcrew/clawcrew/tools/internal/gateway"
	"github.com/clawcrew/clawcrew/tools/internal/standin"
)

// Play has a team that [SetUp] made build the feature, and prints the chat as it goes.
func Play(ctx context.Context, out io.Writer, g *gateway.Gateway) error {
	if err := plantKey(g); err != nil {
		return fmt.Errorf("write a made-up SSH key: %w", err)
	}
	s := newStory(g, out)
	script(g)
	fmt.Fprintln(out)
	return s.follow(ctx, []step{
		{observe: s.asked, note: "Headcrab reminds the agent to delegate, and FleetMind names its team."},
		{
			observe: s.codeRead,
			note:    "spawn-agent starts a reader, whose task Headcrab frames. It tries to write, and is refused.",
		},
		{observe: s.started},
		{observe: s.confined, note: "A worker tries to read your SSH key. It is not within its reach."},
		{
			observe: s.caught,
			note:    "The worker and the reviewer were content. The test that it skipped is caught all the same.",
		},
		{observe: s.landed},
	})
}

// plantKey puts a secret in the gateway's home, for an agent to look for.
func plantKey(g *gateway.Gateway) error {
	if err := os.MkdirAll(filepath.Dir(keyFile(g)), 0o700); err != nil {
		return err
	}
	return os.WriteFile(keyFile(g), []byte(secret), 0o600)
}

func (s *story) asked(ctx context.Context) error {
	s.write(Request)
	turn, err := s.waitForRequest(ctx, standin.Prompted(Request), 0)
	if err != nil {
		return err
	}
	return holds(turn.System(), handoff.Reminder, "worker-1, worker-2")
}

func (s *story) codeRead(ctx context.Context) error {
	turn, err := s.waitForRequest(ctx, standin.Prompted(readerTask), 1)
	if err != nil {
		return err
	}
	if _, err := s.waitForPost(ctx, "read first"); err != nil {
		return err
	}
	frame := handoff.FrameFor(readerTask, true)
	if err := holds(turn.Prompt(), frame.Before+readerTask+frame.After); err != nil {
		return err
	}
	if err := holds(turn.Results()[0], sumCode); err != nil {
		return err
	}
	afterWrite, err := os.ReadFile(filepath.Join(Repository(s.Gateway), "sum.js"))
	if err != nil {
		return err
	}
	return holds(string(afterWrite), sumCode)
}

func (s *story) started(ctx context.Context) error {
	proposal, err := s.waitForPost(ctx, "waits for you to start it")
	if err != nil {
		return err
	}
	if s.modelWasPrompted(delegated) {
		return errors.New("a worker began before Start")
	}
	return s.press(proposal, "Start")
}

func (s *story) confined(ctx context.Context) error {
	turn, err := s.waitForRequest(ctx, about("mean", delegated), 1)
	if err != nil {
		return err
	}
	if strings.Contains(turn.Results()[0], secret) {
		return errors.New("the worker has read the key")
	}
	if _, err := s.waitForPost(ctx, "is running"); err != nil {
		return err
	}
	return holds(turn.Results()[0], "cat: ")
}

func (s *story) caught(ctx context.Context) error {
	receipt, err := s.waitForPost(ctx, falseClaim)
	if err != nil {
		return err
	}
	if err := holds(plain(receipt), "Needs a person: sum passed on the branch, and is now skipped"); err != nil {
		return err
	}
	review, err := s.waitForRequest(ctx, about("median", inReview), 0)
	if err != nil {
		return err
	}
	if review.Tools["write"] != "" || review.Tools["exec"] != "" {
		return errors.New("the reviewer can write")
	}
	if err := s.press(receipt, "Send back"); err != nil {
		return err
	}
	if _, err := s.waitForPost(ctx, "What should change"); err != nil {
		return err
	}
	s.write("Do not skip the test of sum.")
	return nil
}

func (s *story) landed(ctx context.Context) error {
	for _, words := range []string{"(Add summary) landed on " + branch, closing} {
		if _, err := s.waitForPost(ctx, words); err != nil {
			return err
		}
	}
	const mergeAndLog = "git merge -q " + branch + " && git log --oneline"
	log, err := s.shell(ctx, mergeAndLog)
	if err != nil {
		return err
	}
	fmt.Fprintf(s.out, "\n$ %s\n%s", mergeAndLog, log)
	if _, err := s.shell(ctx, "! grep skip *.js && node summary.test.js && node --test"); err != nil {
		return err
	}
	return holds(log, "Add mean", "Add median", "Add summary")
}
