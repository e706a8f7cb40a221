package demo

import (
	"context"
	"errors"
	"fmt"
	"html"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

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

// waitForRequest waits for the request that the model gets after so many replies in a turn.
func (s *story) waitForRequest(ctx context.Context, inTurn matcher, replies int) (standin.Request, error) {
	match := func(r standin.Request) bool { return inTurn(r) && r.Step() == replies }
	return s.Model.Requests.Wait(ctx, "a request to the model", match)
}

// modelWasPrompted reports whether any prompt so far has held some words.
func (s *story) modelWasPrompted(words string) bool {
	return len(s.Model.Requests.All(standin.Prompted(words))) > 0
}

// shell runs a line in the project's repository.
func (s *story) shell(ctx context.Context, line string) (string, error) {
	return shell(ctx, s.Gateway, Repository(s.Gateway), line)
}

// waitForPost prints the chat until a post holds some words, and returns that post.
func (s *story) waitForPost(ctx context.Context, words string) (found standin.Post, err error) {
	err = standin.Until(ctx, fmt.Sprintf("%q in the chat", words), func() bool {
		posts := s.showPosts()
		i := slices.IndexFunc(posts, func(p standin.Post) bool { return strings.Contains(plain(p), words) })
		if i < 0 {
			return false
		}
		found = posts[i]
		return true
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

// plain returns a post's text as a phone shows it. Telegram is sent HTML.
func plain(p standin.Post) string { return html.UnescapeString(tag.ReplaceAllString(p.Text, "")) }

// holds fails unless a text has each of the parts.
func holds(text string, parts ...string) error {
	for _, part := range parts {
		if !strings.Contains(text, part) {
			return fmt.Errorf("expected %.80q in %.2000q", part, text)
		}
	}
	return nil
}
