// Package chat is /fleetmind: what a person can see and do from a phone, with no model in between.
package chat

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config/local"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
)

const usage = `Use: /fleetmind, alone, to see what needs you. Or add:
list [stage, project or worker]
show ID
diff ID
signoff ID
merge ID
rework ID reason
answer ID [maxTokens=N] text
reassign ID worker [reason]
abandon ID [reason]
pause
resume
A move takes several ids, with commas between.`

const (
	// maxAnswer keeps an answer to a few messages, and maxField is one text's share of it.
	maxAnswer = 16_000
	maxField  = 4000
	maxDiff   = 7000
	maxIDs    = 50
)

// Commands answers /fleetmind.
type Commands struct {
	Ledger *ledger.Ledger
	Dir    local.Dir
	// MaxTokensPerDay is 0 for no limit.
	MaxTokensPerDay int64
	// Resumed is called when runs may start again.
	Resumed func()
}

// Answer answers one command. All of the answer is inert, refusals included, since they quote names.
func (c *Commands) Answer(ctx context.Context, from task.Actor, args string) string {
	answer, err := c.answer(ctx, from, args)
	if err != nil {
		answer = err.Error()
	}
	return task.Inert(answer, maxAnswer)
}

func (c *Commands) answer(ctx context.Context, from task.Actor, args string) (string, error) {
	verb, rest := word(args)
	verb = strings.ToLower(verb) // Phones capitalise.
	id := strings.ToLower(rest)
	switch action := task.Action(verb); {
	case verb == "":
		return c.Morning(ctx)
	case verb == "list":
		return c.list(ctx, rest)
	case verb == "show" && rest != "":
		t, err := c.Ledger.Get(ctx, id)
		return t.DescribeTo(from, maxField, c.Ledger.Now()), err
	case verb == "diff" && rest != "":
		return c.diff(ctx, id)
	case (verb == "pause" || verb == "resume") && rest == "":
		defer c.Resumed()
		return c.Dir.SetPaused(from, verb == "pause")
	case rest != "" && slices.Contains([]task.Action{task.Signoff, task.Merge, task.Rework, task.Answer, task.Unblock, task.Reassign, task.Abandon}, action):
		return c.move(ctx, from, action, rest)
	}
	return usage, nil
}

// word splits off the first word.
func word(s string) (first, rest string) {
	s = strings.TrimSpace(s)
	if i := strings.IndexFunc(s, unicode.IsSpace); i >= 0 {
		return s[:i], strings.TrimSpace(s[i:])
	}
	return s, ""
}

func (c *Commands) diff(ctx context.Context, id string) (string, error) {
	t, err := c.Ledger.Get(ctx, id)
	if err != nil {
		return "", err
	}
	patch, more, err := c.Ledger.Repository(t.Project).Diff(ctx, &t, maxDiff)
	if err != nil {
		return "", err
	}
	// A look-alike keeps the patch from ending its own block.
	text := fmt.Sprintf("%s\n```diff\n%s\n```", t.Evidence().Account(), strings.ReplaceAll(strings.TrimSpace(patch), "```", "ˋˋˋ"))
	if more > 0 {
		text += fmt.Sprintf("\nIt goes on for %s: `openclaw fleetmind task diff --task-id %s` shows it all.", task.Count(more, "more byte"), t.ID)
	}
	return text, nil
}

// A target is an id, and after a button the ship that it was sent for.
const target = `[0-9a-f]{8}(?:@[0-9a-f]{8})?`

var (
	leadingTargets = regexp.MustCompile(`(?i)^` + target + `(?:[\s\pZ]*,[\s\pZ]*` + target + `)*,?(?:[\s\pZ]+|$)`)
	onlyTargets    = regexp.MustCompile(`(?i)^` + target + `(?:[\s\pZ,]+` + target + `)*,?$`)
	oneTarget      = regexp.MustCompile(`(?i)` + target)
	// A budget is named, or is all that the answer says.
	namedBudget = regexp.MustCompile(`(?i)(?:^|\s)(?:--?|—)?max-?tokens[\s=:]+(\d[\d,_]*(?:\.\d+)?)([km]?)(?:\s+|$)`)
	bareBudget  = regexp.MustCompile(`(?i)^(\d[\d,_]*(?:\.\d+)?)([km]?)(?: tokens)?(?:\s+|$)`)
)

// parseTargets splits a move's arguments into its tasks and the rest.
func parseTargets(args string) (targets []string, note string) {
	named := leadingTargets.FindString(args)
	if named == "" {
		named, note = word(args)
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
	number, _ := strconv.ParseFloat(strings.NewReplacer(",", "", "_", "").Replace(note[at[2]:at[3]]), 64) // The pattern has made sure.
	scale := map[string]float64{"": 1, "k": 1e3, "m": 1e6}[strings.ToLower(note[at[4]:at[5]])]
	return int64(min(number*scale, 1e15)), strings.TrimSpace(note[:at[0]] + " " + note[at[1]:])
}

func (c *Commands) move(ctx context.Context, from task.Actor, action task.Action, args string) (string, error) {
	if _, err := from.Admit(action, false); err != nil {
		return "", err
	}
	targets, note := parseTargets(args)
	if more := oneTarget.FindAllString(strings.ToLower(note), -1); onlyTargets.MatchString(note) {
		// An answer may be a commit's id, which only looks like a task's.
		if _, err := c.Ledger.Get(ctx, more[0][:8]); err == nil || action != task.Answer && action != task.Rework {
			targets, note = append(targets, more...), ""
		}
	}
	if len(targets) > maxIDs {
		return "", fmt.Errorf("too large: a move takes at most %d ids", maxIDs)
	}
	var answers []string
	for i, target := range targets {
		if slices.Index(targets, target) < i {
			continue
		}
		answer, err := c.moveOne(ctx, from, target, task.Move{Action: action, Note: note})
		if err != nil {
			answer = err.Error()
		}
		answers = append(answers, answer)
	}
	return strings.Join(answers, "\n"), nil
}

func (c *Commands) moveOne(ctx context.Context, from task.Actor, target string, m task.Move) (string, error) {
	var id, hint string
	id, m.ShipID, _ = strings.Cut(target, "@")
	switch {
	case m.Action == task.Reassign:
		m.To, m.Note = word(m.Note)
	case m.Action == task.Rework && m.ShipID != "" && m.Note == "":
		m.Note = "The person sent it back, and may follow with a reason. Check your work against the definition of done."
		hint = fmt.Sprintf(" To tell the worker what to change: /fleetmind answer %s and your words.", id)
	case m.Action == task.Answer || m.Action == task.Unblock:
		if m.MaxTokens, m.Note = parseBudget(namedBudget, m.Note); m.MaxTokens == 0 {
			if t, err := c.Ledger.Get(ctx, id); err == nil && t.BlockCause() == task.ByBudget {
				m.MaxTokens, m.Note = parseBudget(bareBudget, m.Note)
			}
		}
		if m.MaxTokens > 0 {
			hint = fmt.Sprintf(" Its budget is now %s.", task.Count(m.MaxTokens, "token"))
		}
		if m.Note == "" && m.MaxTokens > 0 {
			m.Note = "The budget has been raised."
		}
	}
	t, err := c.Ledger.Do(ctx, from, id, m)
	switch {
	case err != nil:
		return "", err
	case m.Action == task.Reassign:
		hint = " " + c.Ledger.Team.WorkerDoubt(t.Worker)
	case m.Action == task.Answer:
		hint = " Its worker gets your answer." + hint
	}
	return strings.TrimSpace(t.Standing() + hint), nil
}
