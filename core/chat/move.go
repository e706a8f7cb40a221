package chat

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/task"
)

// maxTargets is how many tasks one command may move.
const maxTargets = 50

// CommandFor returns the move that a person means by a verb, or nil.
func CommandFor(verb string) *task.Command {
	for _, c := range task.Commands(task.AsApprover) {
		if string(c.Action) == verb {
			return &c
		}
	}
	return nil
}

// MoveUsage returns a line of help for each move that a person can make.
func MoveUsage() (lines []string) {
	for _, c := range task.Commands(task.AsApprover) {
		line := string(c.Action) + " ID"
		if c.TakesNewWorker() {
			line += " worker"
		}
		if c.Budget {
			line += " [maxCost=N] [maxTokens=N]"
		}
		if c.Edit {
			line += " [description=…] [done=…] [paths=A,B] [after=A,B]"
		}
		if c.Note.Required {
			line += " " + c.Note.Name
		} else if c.Note.Name != "" {
			line += " [" + c.Note.Name + "]"
		}
		lines = append(lines, line)
	}
	return lines
}

// Request is a move on one task.
type Request struct {
	ID string
	task.Move
	// Hint follows the reply, if the move is made.
	Hint string
}

// Requests reads the arguments of a move, and returns one request for each task that they name.
// find returns the task with an id, or nil.
func Requests(c *task.Command, args string, find func(id string) *task.Task) (requests []Request, err error) {
	targets, note := parseTargets(args)
	if onlyTargets.MatchString(note) { // The person may have put spaces between the ids, and not commas.
		more := oneTarget.FindAllString(strings.ToLower(note), -1)
		firstID, _, _ := strings.Cut(more[0], "@")
		// A note that the move needs may be a commit's id, which only looks like a task's.
		if !c.Note.Required || find(firstID) != nil {
			targets = append(targets, more...)
			note = ""
		}
	}
	if len(targets) > maxTargets {
		return nil, fmt.Errorf("too large: a move takes at most %d ids", maxTargets)
	}
	for i, target := range targets {
		if !slices.Contains(targets[:i], target) {
			requests = append(requests, request(c, target, note, find))
		}
	}
	return requests, nil
}

// A target is a task's id. A button adds @ and the id of the ship that it was sent for.
const target = `[0-9a-f]{8}(?:@[0-9a-f]{8})?`

var (
	leadingTargets = regexp.MustCompile(`(?i)^` + target + `(?:[\s\pZ]*,[\s\pZ]*` + target + `)*,?(?:[\s\pZ]+|$)`)
	onlyTargets    = regexp.MustCompile(`(?i)^` + target + `(?:[\s\pZ,]+` + target + `)*,?$`)
	oneTarget      = regexp.MustCompile(`(?i)` + target)
)

// parseTargets splits a move's arguments into its tasks and the rest.
func parseTargets(args string) (targets []string, note string) {
	named := leadingTargets.FindString(args)
	if named == "" {
		named, note = Word(args)
		return []string{named}, note // The ledger says what an id looks like.
	}
	return oneTarget.FindAllString(strings.ToLower(named), -1), strings.TrimSpace(args[len(named):])
}

// slackLink matches what Slack makes of a host that a person types. Its group is what they typed.
var slackLink = regexp.MustCompile(`^<https?://[^|>]+\|([^>]+)>$`)

func request(c *task.Command, target, note string, find func(id string) *task.Task) Request {
	r := Request{Move: task.Move{Action: c.Action, Note: note}}
	r.ID, r.ShipID, _ = strings.Cut(target, "@")
	if c.TakesNewWorker() {
		r.To, r.Note = Word(r.Note)
	}
	fromButton := r.ShipID != "" && r.Note == ""
	if c.Action == task.Rework && fromButton {
		r.Note = NoReason
		r.Hint = HintAfterNoReason(r.ID)
	}
	if c.Action == task.Allow {
		r.Note = slackLink.ReplaceAllString(r.Note, "$1")
	}
	if c.Edit {
		r.Edit, r.Note = ParseEdit(r.Note)
	}
	if c.Budget {
		r.Budget, r.Note = Budget(r.Note)
		if !r.Budget.IsSet() {
			r.Budget, r.Note = bareBudget(find(r.ID), r.Note)
		}
	}
	return r
}
