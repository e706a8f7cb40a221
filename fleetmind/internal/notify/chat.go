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
	"github.com/clawcrew/clawcrew/fleetmind/internal/chatroute"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger/inbox"
)

// Button is a button under a post.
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
func (c *Chat) Post(ctx context.Context, to task.Route, message string, buttons ...Button) (firstID string, err error) {
	limit := c.Sender.TextLimit(ctx, to.Provider)
	if limit == 0 || limit > maxPiece {
		limit = maxPiece
	}
	pieces := Split(message, limit*9/10) // Making it inert adds a little.
	var reopening string
	for i, piece := range pieces {
		piece, reopening = text.LiftFences(reopening + piece)
		var under []Button
		if i == len(pieces)-1 {
			under = buttons
		}
		id, err := c.postPiece(ctx, to, piece, under)
		if err != nil {
			return firstID, err
		}
		if i == 0 {
			firstID = id
		}
	}
	return firstID, nil
}

func (c *Chat) postPiece(ctx context.Context, to task.Route, piece string, buttons []Button) (string, error) {
	wait := c.bookTurn(to)
	if !inbox.Sleep(ctx, wait) {
		return "", ctx.Err()
	}
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	return c.Sender.Send(ctx, to, text.Inert(piece, len(piece)), buttons)
}

// bookTurn books the chat's next free moment, and returns how long it is until then.
func (c *Chat) bookTurn(to task.Route) time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	maps.DeleteFunc(c.free, func(_ task.Route, at time.Time) bool { return at.Before(now) })
	to.Thread = "" // A chat's threads share its limit.
	wait := max(c.free[to].Sub(now), 0)
	c.free[to] = now.Add(wait + chatroute.Gap(to, c.Gap))
	return wait
}

// Split cuts a message into pieces of at most limit bytes: between lines if it can,
// else between words. A quoted line that is cut goes on as a quoted line.
func Split(message string, limit int) []string {
	limit = max(limit, 32)
	var pieces []string
	for len(message) > limit {
		piece, rest := cutPiece(message, limit)
		pieces = append(pieces, piece)
		message = rest
	}
	return append(pieces, message)
}

// cutPiece cuts a message that is longer than limit. The piece fills at least half of that.
func cutPiece(message string, limit int) (piece, rest string) {
	if at := strings.LastIndexByte(message[:limit+1], '\n'); at > limit/2 {
		return message[:at], message[at+1:]
	}
	at := strings.LastIndexByte(message[:limit], ' ') + 1
	if at <= limit/2 {
		at = limit
		for at > limit/2 && !utf8.RuneStart(message[at]) {
			at--
		}
	}
	piece, rest = message[:at], message[at:]
	cutLine := piece[strings.LastIndexByte(piece, '\n')+1:]
	if strings.HasPrefix(cutLine, text.QuoteBar) {
		rest = text.QuoteBar + rest
	}
	return piece, rest
}
