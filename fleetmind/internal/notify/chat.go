package notify

import (
	"context"
	"maps"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/clawcrew/clawcrew/core/notice"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger/inbox"
)

// Button is one under a post.
type Button = notice.Button

// Sender posts to the host's chat channels.
type Sender interface {
	// Send posts Markdown, and returns the id of the message.
	Send(ctx context.Context, to task.Route, text string, buttons []Button) (messageID string, err error)
	// TextLimit returns the longest message that a channel takes, or 0 if it does not say.
	TextLimit(ctx context.Context, provider string) int
}

// Chat makes every post: inert, in pieces that the channel takes, and no faster than it allows.
type Chat struct {
	Sender Sender
	// Timeout bounds each send, and Gap is the least time between two in one chat.
	Timeout, Gap time.Duration

	mu   sync.Mutex
	free map[task.Route]time.Time // when each chat may next be posted to
}

// NewChat returns a chat that keeps to Slack's and Telegram's one message a second.
func NewChat(s Sender) *Chat {
	return &Chat{Sender: s, Timeout: 45 * time.Second, Gap: time.Second, free: map[task.Route]time.Time{}}
}

// maxPiece fits the block of text that Slack puts above buttons.
const maxPiece = 3000

// Post posts a message, with the buttons under its last piece, and returns the id of its first.
func (c *Chat) Post(ctx context.Context, to task.Route, words string, buttons ...Button) (firstID string, err error) {
	limit := c.Sender.TextLimit(ctx, to.Provider)
	if limit == 0 || limit > maxPiece {
		limit = maxPiece
	}
	pieces := Split(words, limit*9/10) // Making it inert adds a little.
	for i, piece := range pieces {
		if !inbox.Sleep(ctx, c.turn(to)) {
			return firstID, ctx.Err()
		}
		var under []Button
		if i == len(pieces)-1 {
			under = buttons
		}
		sending, cancel := context.WithTimeout(ctx, c.Timeout)
		id, err := c.Sender.Send(sending, to, text.Inert(piece, len(piece)), under)
		cancel()
		if err != nil {
			return firstID, err
		}
		if i == 0 {
			firstID = id
		}
	}
	return firstID, nil
}

// turn books the chat's next free moment, and returns how long it is until then.
func (c *Chat) turn(to task.Route) time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	now, gap := time.Now(), c.Gap
	if to.Provider == "telegram" && strings.HasPrefix(to.Conversation, "-") {
		gap *= 3 // A group takes 20 a minute.
	}
	to.Thread = ""
	maps.DeleteFunc(c.free, func(_ task.Route, at time.Time) bool { return at.Before(now) })
	wait := max(c.free[to].Sub(now), 0)
	c.free[to] = now.Add(wait + gap)
	return wait
}

// Split cuts text into pieces of at most limit bytes: between lines if it can,
// else between words. A quoted line that is cut goes on as a quoted line.
func Split(text string, limit int) (pieces []string) {
	const bar = "│ "
	limit = max(limit, 32)
	for len(text) > limit {
		if at := strings.LastIndexByte(text[:limit+1], '\n'); at > limit/2 {
			pieces, text = append(pieces, text[:at]), text[at+1:]
			continue
		}
		at := strings.LastIndexByte(text[:limit], ' ') + 1
		if at <= limit/2 {
			for at = limit; at > limit/2 && !utf8.RuneStart(text[at]); {
				at--
			}
		}
		piece := text[:at]
		if pieces, text = append(
			pieces,
			piece,
		), text[at:]; strings.HasPrefix(
			piece[strings.LastIndexByte(piece, '\n')+1:],
			bar,
		) {
			text = bar + text
		}
	}
	return append(pieces, text)
}
