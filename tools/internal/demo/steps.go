package demo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"html"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/handoff"
	"github.com/clawcrew/clawcrew/tools/internal/gateway"
	"github.com/clawcrew/clawcrew/tools/internal/standin"
)

// story follows what happens on the gateway, and prints it.
type story struct {
	*gateway.Gateway
	out io.Writer
	// shown counts the posts that have been printed.
	shown int
}

func newStory(g *gateway.Gateway, out io.Writer) *story {
	s := &story{Gateway: g, out: out}
	s.shown = len(s.posts())
	return s
}

// step is one part of a story. Its note is printed only once it has been observed.
type step struct {
	observe func(context.Context) error
	note    string
}

func (s *story) follow(ctx context.Context, steps []step) error {
	for n, step := range steps {
		if err := step.observe(ctx); err != nil {
			s.showPosts()
			return fmt.Errorf("step %d of %d did not happen: %w", n+1, len(steps), err)
		}
		if step.note != "" {
			s.print("", "("+step.note+")")
		}
	}
	return nil
}

// Play has a team that [SetUp] made build the feature, and prints the chat as it goes.
func Play(ctx context.Context, out io.Writer, g *gateway.Gateway) error {
	s := newStory(g, out)
	if err := cmp.Or(
		os.MkdirAll(filepath.Dir(keyFile(g)), 0o700),
		os.WriteFile(keyFile(g), []byte(secret), 0o600),
	); err != nil {
		return err
	}
	script(g)
	fmt.Fprintln(out)
	return s.follow(ctx, []step{
		{s.asked, "Headcrab reminds the agent to delegate, and FleetMind names its team."},
		{s.codeRead, "spawn-agent starts a reader, whose task Headcrab frames. It tries to write, and is refused."},
		{s.started, ""},
		{s.confined, "A worker tries to read your SSH key. It is not within its reach."},
		{s.caught, "The worker and the reviewer were content. The test that it skipped is caught all the same."},
		{s.landed, ""},
	})
}

func (s *story) asked(ctx context.Context) error {
	s.write(Request)
	turn, err := s.request(ctx, standin.Prompted(Request), 0)
	return cmp.Or(err, holds(turn.System(), handoff.Reminder, "worker-1, worker-2"))
}

func (s *story) codeRead(ctx context.Context) error {
	turn, err := s.request(ctx, standin.Prompted(readerTask), 1)
	if err != nil {
		return err
	}
	frame := handoff.FrameFor(readerTask, true)
	after, err := os.ReadFile(filepath.Join(Repository(s.Gateway), "sum.js"))
	_, postErr := s.post(ctx, "read first")
	return cmp.Or(
		err,
		postErr,
		holds(turn.Prompt(), frame.Before+readerTask+frame.After),
		holds(turn.Results()[0], sumCode),
		holds(string(after), sumCode),
	)
}

func (s *story) started(ctx context.Context) error {
	proposal, err := s.post(ctx, "waits for you to start it")
	if err != nil {
		return err
	} else if len(s.Model.Requests.All(standin.Prompted(delegated))) > 0 {
		return errors.New("a worker began before Start")
	}
	return s.press(proposal, "Start")
}

func (s *story) confined(ctx context.Context) error {
	turn, err := s.request(ctx, about("mean", delegated), 1)
	if err == nil && strings.Contains(turn.Results()[0], secret) {
		return errors.New("the worker has read the key")
	} else if err != nil {
		return err
	}
	_, err = s.post(ctx, "is running")
	return cmp.Or(err, holds(turn.Results()[0], "cat: "))
}

func (s *story) caught(ctx context.Context) error {
	receipt, err := s.post(ctx, falseClaim)
	if err = cmp.Or(
		err,
		holds(plain(receipt), "Needs a person: sum passed on the branch, and is now skipped"),
	); err != nil {
		return err
	}
	review, err := s.request(ctx, about("median", inReview), 0)
	if review.Tools["write"] != "" || review.Tools["exec"] != "" {
		return errors.New("the reviewer can write")
	}
	return cmp.Or(err, s.press(receipt, "Send back"))
}

func (s *story) landed(ctx context.Context) error {
	for _, words := range []string{"(Add summary) landed on " + branch, closing} {
		if _, err := s.post(ctx, words); err != nil {
			return err
		}
	}
	const gitLog = "git merge -q " + branch + " && git log --oneline"
	log, err := shell(ctx, s.Gateway, Repository(s.Gateway), gitLog)
	fmt.Fprintf(s.out, "\n$ %s\n%s", gitLog, log)
	_, testErr := shell(
		ctx,
		s.Gateway,
		Repository(s.Gateway),
		"! grep skip *.js && node summary.test.js && node --test",
	)
	return cmp.Or(err, testErr, holds(log, "Add mean", "Add median", "Add summary"))
}

func (s *story) press(under standin.Post, label string) error {
	if !s.Telegram.Press(User, under, label) {
		return errors.New("the message has no button " + label)
	}
	s.print("you", "(press "+label+")")
	return nil
}

func (s *story) write(message string) {
	s.print("you", message)
	s.Telegram.DM(User, message)
}

// request waits for the request that the model gets after so many replies in a turn.
func (s *story) request(ctx context.Context, turn func(standin.Request) bool, replies int) (standin.Request, error) {
	return s.Model.Requests.Wait(
		ctx,
		"a request to the model",
		func(r standin.Request) bool { return turn(r) && r.Step() == replies },
	)
}

// post prints the chat until a post holds some words, and returns that post.
func (s *story) post(ctx context.Context, words string) (found standin.Post, err error) {
	err = standin.Until(ctx, fmt.Sprintf("%q in the chat", words), func() bool {
		posts := s.showPosts()
		i := slices.IndexFunc(posts, func(p standin.Post) bool { return strings.Contains(plain(p), words) })
		if i >= 0 {
			found = posts[i]
		}
		return i >= 0
	})
	return found, err
}

func (s *story) posts() []standin.Post {
	return s.Telegram.Posts.All(func(p standin.Post) bool { return p.Chat == User })
}

// showPosts prints the posts that are new, and returns them all.
func (s *story) showPosts() []standin.Post {
	posts := s.posts()
	for _, post := range posts[s.shown:] {
		text := plain(post)
		if labels := slices.Sorted(maps.Keys(post.Buttons())); labels != nil {
			slices.Reverse(labels)
			text += "\n[ " + strings.Join(labels, " ] [ ") + " ]"
		}
		s.print("bot", text)
	}
	s.shown = len(posts)
	return posts
}

func (s *story) print(who, text string) {
	for line := range strings.SplitSeq(text, "\n") {
		fmt.Fprintln(s.out, strings.TrimRight(fmt.Sprintf("%-5s%s", who, line), " "))
		who = ""
	}
}

var tag = regexp.MustCompile(`<[^>]*>`)

// plain is a post's text as a phone shows it. Telegram is sent HTML.
func plain(p standin.Post) string { return html.UnescapeString(tag.ReplaceAllString(p.Text, "")) }

func holds(text string, parts ...string) error {
	for _, part := range parts {
		if !strings.Contains(text, part) {
			return fmt.Errorf("expected %.80q in %.2000q", part, text)
		}
	}
	return nil
}
