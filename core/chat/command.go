// Package chat reads what a person types after /fleetmind, and words the views that they get.
package chat

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/clawcrew/clawcrew/core/budget"
	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/task"
)

const maxIDs = 50

// Usage lists what can be typed.
func Usage() string {
	lines := []string{
		"Use: /fleetmind, alone, to see what needs you. Or add:",
		"list [stage, project or worker]",
		"show ID",
		"diff ID",
	}
	for _, c := range task.Commands(task.AsApprover) {
		words := []string{string(c.Action), "ID"}
		if c.Worker == task.NewWorker {
			words = append(words, "worker")
		}
		if c.Budget {
			words = append(words, "[maxCost=N]", "[maxTokens=N]")
		}
		if c.Edit {
			words = append(words, "[description=…] [done=…] [paths=A,B] [after=A,B]")
		}
		if c.Note.Required {
			words = append(words, c.Note.Name)
		} else if c.Note.Name != "" {
			words = append(words, "["+c.Note.Name+"]")
		}
		lines = append(lines, strings.Join(words, " "))
	}
	return strings.Join(append(
		lines,
		"start PLAN",
		"drop PLAN",
		"undo ID",
		"pause",
		"resume",
		"A move takes several ids, with commas between. show, answer, abandon and undo also take the id of a plan.",
	), "\n")
}

// CommandFor returns the command that a person means by a verb, or nil.
func CommandFor(verb string) *task.Command {
	commands := task.Commands(task.AsApprover)
	if i := slices.IndexFunc(commands, func(c task.Command) bool { return string(c.Action) == verb }); i >= 0 {
		return &commands[i]
	}
	return nil
}

// Unslashed returns the arguments of a message that is the command, typed without its slash. Slack has no other way until its app is changed.
func Unslashed(message string) (args string, isCommand bool) {
	name, args := Word(leadingMention.ReplaceAllString(message, ""))
	verb, _ := Word(strings.ToLower(args))
	known := CommandFor(verb) != nil || plan.CommandFor(task.Action(verb)) != nil ||
		slices.Contains([]string{"", "help", "list", "show", "diff", "pause", "resume"}, verb)
	return args, known && strings.EqualFold(name, "fleetmind")
}

var leadingMention = regexp.MustCompile(`^\s*(?:<@[^>]*>|@\S+)(?: \([^)]*\))?[:,]?`)

// Word splits off the first word.
func Word(s string) (first, rest string) {
	s = strings.TrimSpace(s)
	if i := strings.IndexFunc(s, unicode.IsSpace); i >= 0 {
		return s[:i], strings.TrimSpace(s[i:])
	}
	return s, ""
}

// A target is an id, and after a button the ship that it was sent for.
const target = `[0-9a-f]{8}(?:@[0-9a-f]{8})?`

var (
	leadingTargets = regexp.MustCompile(`(?i)^` + target + `(?:[\s\pZ]*,[\s\pZ]*` + target + `)*,?(?:[\s\pZ]+|$)`)
	onlyTargets    = regexp.MustCompile(`(?i)^` + target + `(?:[\s\pZ,]+` + target + `)*,?$`)
	oneTarget      = regexp.MustCompile(`(?i)` + target)
	// A budget is named, or is all that the answer says.
	namedBudget = regexp.MustCompile(`(?i)(?:^|\s)(?:--?|—)?max-?tokens[\s=:]+(\d[\d,_]*(?:\.\d+)?)([km]?)(?:\s+|$)`)
	namedCost   = regexp.MustCompile(`(?i)(?:^|\s)(?:--?|—)?max-?cost[\s=:]+\$?(\S*\d\S*?)\$?\.?(?:\s+|$)`)
	bareCost    = regexp.MustCompile(`^\$?(\d[\d.,]*)\$?(?: dollars)?$`)
	bareBudget  = regexp.MustCompile(`(?i)^(\d[\d,_]*(?:\.\d+)?)([km]?)(?: tokens)?(?:\s+|$)`)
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

// parseBudget takes a number of tokens out of an answer.
func parseBudget(pattern *regexp.Regexp, note string) (tokens int64, rest string) {
	at := pattern.FindStringSubmatchIndex(note)
	if at == nil {
		return 0, note
	}
	number, _ := strconv.ParseFloat(
		strings.NewReplacer(",", "", "_", "").Replace(note[at[2]:at[3]]),
		64,
	) // The pattern has made sure.
	scale := map[string]float64{"": 1, "k": 1e3, "m": 1e6}[strings.ToLower(note[at[4]:at[5]])]
	return int64(min(number*scale, 1e15)), strings.TrimSpace(note[:at[0]] + " " + note[at[1]:])
}

// parseCost takes an amount of dollars out of an answer. One that could be read in two ways is negative, and so is refused.
func parseCost(pattern *regexp.Regexp, note string) (cost float64, rest string) {
	at := pattern.FindStringSubmatchIndex(note)
	if at == nil {
		return 0, note
	}
	cost, err := strconv.ParseFloat(decimalComma.ReplaceAllString(note[at[2]:at[3]], "$1.$2"), 64)
	if err != nil || cost == 0 {
		cost = -1
	}
	return cost, strings.TrimSpace(note[:at[0]] + " " + note[at[1]:])
}

var decimalComma = regexp.MustCompile(`^(\d+),(\d\d?)$`)

// Budget takes the limits that it names out of an answer.
func Budget(note string) (b budget.Budget, rest string) {
	b.Tokens, rest = parseBudget(namedBudget, note)
	b.Cost, rest = parseCost(namedCost, rest)
	return b, rest
}

// Request is a move on one task.
type Request struct {
	ID string
	task.Move
	// Hint follows the reply, if the move is made.
	Hint string
}

// Requests reads the arguments of a command. find returns the task with an id, or nil.
func Requests(c *task.Command, args string, find func(id string) *task.Task) (requests []Request, err error) {
	targets, note := parseTargets(args)
	// Words that a command needs may be a commit's id, which only looks like a task's.
	if more := oneTarget.FindAllString(
		strings.ToLower(note),
		-1,
	); onlyTargets.MatchString(note) &&
		(!c.Note.Required || find(more[0][:8]) != nil) {
		targets, note = append(targets, more...), ""
	}
	if len(targets) > maxIDs {
		return nil, fmt.Errorf("too large: a move takes at most %d ids", maxIDs)
	}
	for i, target := range targets {
		if slices.Index(targets, target) == i {
			requests = append(requests, request(c, target, note, find))
		}
	}
	return requests, nil
}

func request(c *task.Command, target, note string, find func(id string) *task.Task) Request {
	r := Request{Move: task.Move{Action: c.Action, Note: note}}
	r.ID, r.ShipID, _ = strings.Cut(target, "@")
	if c.Worker == task.NewWorker {
		r.To, r.Note = Word(r.Note)
	}
	if c.Action == task.Rework && r.ShipID != "" && r.Note == "" { // A button has no words.
		r.Note = "The person sent it back, and may follow with a reason. Check your work against the definition of done."
		r.Hint = fmt.Sprintf("To tell the worker what to change: /fleetmind answer %s and your words.", r.ID)
	}
	if c.Edit {
		r.Edit, r.Note = ParseEdit(r.Note)
	}
	if !c.Budget {
		return r
	}
	if r.Budget, r.Note = Budget(r.Note); r.Budget.IsSet() {
		return r
	}
	switch t := find(r.ID); { // A bare number is for the limit that has stopped the task.
	case t == nil || t.BlockCause() != task.ByBudget:
	case t.Overspent().Offer.Cost > 0:
		r.Budget.Cost, r.Note = parseCost(bareCost, r.Note)
	default:
		r.Budget.Tokens, r.Note = parseBudget(bareBudget, r.Note)
	}
	return r
}
