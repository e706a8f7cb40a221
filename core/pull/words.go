package pull

import (
	"fmt"
	"regexp"
	"strings"
	"time"
)

// Kind is the kind of a Comment. A forge numbers each kind apart.
type Kind string

// The kinds.
const (
	// Plain is a comment on a whole issue or pull request.
	Plain Kind = "comment"
	// ReviewText is what a review says of the whole pull request, and LineNote what it says of one place in a file.
	ReviewText Kind = "review"
	LineNote   Kind = "note"
)

// Nobody stands for an author who is a bot, is gone, or is not known. It never has write access.
const Nobody = ""

// Comment is anything that someone has written on an issue or a pull request.
type Comment struct {
	Kind Kind
	ID   int64
	// Handle is the forge's own name for it, by which we react to it or ask who has edited it.
	Handle   string
	By, Body string
	// At is when it was written, and Changed when it was last written or edited.
	At, Changed time.Time
	// Review is the id of the review that it is a part of, and Commit what that looked at.
	Review int64
	Commit string
	// Path and Line are the place of a LineNote. Line is 0 for a note on the whole file.
	Path string
	Line int
}

// Key identifies the comment among all of its repository.
func (c Comment) Key() string { return fmt.Sprintf("%s/%d", c.Kind, c.ID) }

var markLine = regexp.MustCompile(`(?:^|\n)<!-- clawcrew (\S+) -->\s*$`)

// Mark returns the id in our hidden mark, or "" if the comment is not ours. self is the token's account, which
// may be a maintainer's own. So a comment is ours only if the mark is its last line, and is not quoted.
func (c Comment) Mark(self string) string {
	match := markLine.FindStringSubmatch(c.Body)
	if match == nil || !strings.EqualFold(c.By, self) {
		return ""
	}
	return match[1]
}

// command starts a comment that is meant for the team.
const command = "/fleetmind"

var commandStart = regexp.MustCompile(`(?i)^\s*` + command + `(?:$|[\s:,])`)

// IsCommand reports whether the comment is addressed to the team.
func (c Comment) IsCommand() bool { return commandStart.MatchString(c.Body) }

var startLine = regexp.MustCompile(`(?i)^\s*` + command + `[ \t]+start[.!]?[ \t\r]*(?:$|\n)`)

// IsStart reports whether the comment's first line is the command to start, and no more.
// "/fleetmind start with the parser" is advice, and no approval.
func (c Comment) IsStart() bool { return startLine.MatchString(c.Body) }

// Verdict is what a review comes to.
type Verdict int

// The verdicts.
const (
	RequestsChanges Verdict = iota
	OnlyComments
	Approves
	// Withdrawn is for a review that was dismissed, or a request whose author has approved since.
	Withdrawn
)

// Review is a review that has been submitted.
type Review struct {
	Comment
	Verdict Verdict
	// Notes counts its line notes, on a forge where a reply adds one later. Elsewhere a reply is a new review.
	Notes int
}

// Issue is an open issue.
type Issue struct {
	Number  int
	URL     string
	Updated time.Time
	// Comments counts its comments. It shows a new one that came in the same second as the last change.
	Comments int
}

// Labelled is an issue as it stood when a label was last put on it.
type Labelled struct {
	// By put the label on.
	By string
	At time.Time
	// EventID is that of the labelling, on a forge that numbers comments and events together. Elsewhere it is 0.
	EventID     int64
	Title, Body string
	// Authors are all who have written or edited the title or the body.
	Authors []string
	// Changed is true if the text was edited since, and the forge cannot say what it was. Title and Body are then empty.
	Changed bool
}

// Saw reports whether a comment was there, as it is now, when the label was put on.
// Times are in whole seconds, so only the order of ids can tell for the label's own second.
func (l Labelled) Saw(c Comment) bool {
	neverEdited := c.Changed.Equal(c.At)
	return c.Changed.Before(l.At) || (neverEdited && c.ID < l.EventID)
}
