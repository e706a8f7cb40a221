package chat

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
)

// A section spells out its first few tasks, so that all fit one screen. It names the rest by id, up to a point.
const (
	maxNeeds   = 8
	maxRunning = 4
	maxLanded  = 4
	maxListed  = 20
	maxNamed   = 60
	// lately is how many of the newest tasks are searched for those that have just ended.
	lately = 500
)

// section is some tasks in a few words each.
type section struct {
	ids, lines []string
	count      int
}

func (s *section) add(id string, most int, line func() string) {
	switch s.count++; {
	case len(s.lines) < most:
		s.lines = append(s.lines, line())
	case len(s.ids) < maxNamed:
		s.ids = append(s.ids, id)
	}
}

func (s *section) String() string {
	if rest := s.count - len(s.lines); rest > 0 {
		return strings.Join(append(s.lines, "Also "+task.Some(s.ids, rest, maxNamed)), "\n")
	}
	return strings.Join(s.lines, "\n")
}

func (s *section) under(heading string) []string {
	if s.count == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%s (%d)\n%s", heading, s.count, s)}
}

// Morning is the view for someone who has been away: what needs them, what is running, what has landed, and what it cost.
func (c *Commands) Morning(ctx context.Context) (string, error) {
	now := c.Ledger.Now()
	needs := map[task.Need]*section{task.NeedsSignoff: {}, task.NeedsAnswer: {}, task.NeedsHelp: {}, task.NeedsBudget: {}}
	var running, waiting, landed, dropped section
	var used task.Usage
	place := func(t *task.Task) {
		name := func() string { return t.ID + " " + t.Headline(40) }
		recent := now.Sub(t.Touched()) < 24*time.Hour
		switch v := t.View(now); {
		case v.Need != "" && (t.Open() || now.Sub(t.Touched()) < task.StaleAfter):
			needs[v.Need].add(t.ID, maxNeeds/2, func() string {
				return strings.TrimSuffix(fmt.Sprintf("%s: %s\n%s", v.Need, name(), task.Quote(task.Line(v.Reason, 120), 200)), "\n│ ") + "\n" + v.Command
			})
		case t.Ended() && !recent:
			return
		case t.Finished():
			landed.add(t.ID, maxLanded, name)
		case t.Ended():
			dropped.add(t.ID, 0, nil)
		case v.Stage == task.StageWaiting || v.Stage == task.StageQueued:
			waiting.add(t.ID, 0, nil)
		default:
			running.add(t.ID, maxRunning, func() string { return fmt.Sprintf("%s · %s, %s", name(), v.Stage, task.Line(t.Worker, 20)) })
		}
		used = used.Plus(t.Used())
	}
	for t, err := range c.Ledger.Each(ctx, ledger.Query{}) {
		if err != nil {
			return "", err
		}
		place(&t)
	}
	ended, err := c.Ledger.List(ctx, ledger.Query{Statuses: []task.Status{task.Merged, task.Abandoned}, Limit: lately})
	if err != nil {
		return "", err
	}
	for i := range ended {
		place(&ended[i])
	}

	var parts []string
	if c.Dir.Paused() {
		parts = append(parts, "This gateway is paused. To go on: /fleetmind resume")
	}
	parts = slices.Concat(parts, needsYou(needs), running.under("Running"), inOneLine("Waiting or queued", waiting),
		landed.under("Landed or done in the last day"), inOneLine("Abandoned", dropped))
	return strings.Join(append(parts, c.cost(used, now)...), "\n\n"), nil
}

func needsYou(needs map[task.Need]*section) []string {
	var lines []string
	count := 0
	for _, need := range []task.Need{task.NeedsSignoff, task.NeedsAnswer, task.NeedsHelp, task.NeedsBudget} {
		if s := needs[need]; s.count > 0 {
			lines, count = append(lines, s.String()), count+s.count
		}
	}
	if count == 0 {
		return []string{"Nothing needs you."}
	}
	return []string{fmt.Sprintf("Needs you (%d)\n%s", count, strings.Join(lines, "\n"))}
}

func inOneLine(heading string, s section) []string {
	if s.count == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%s (%d): %s", heading, s.count, task.Some(s.ids, s.count, maxNamed))}
}

func (c *Commands) cost(used task.Usage, now time.Time) []string {
	var lines []string
	if used != (task.Usage{}) {
		lines = append(lines, "Spent on these tasks: "+used.String())
	}
	spending, err := c.Dir.Spending()
	switch today := spending.On(now); {
	case err != nil:
		lines = append(lines, "Spent today: "+err.Error())
	case today != (task.Usage{}) && c.MaxTokensPerDay > 0:
		lines = append(lines, fmt.Sprintf("Spent today on this gateway: %s, of %s", today, task.Count(c.MaxTokensPerDay, "token")))
	case today != (task.Usage{}):
		lines = append(lines, "Spent today on this gateway: "+today.String())
	}
	if lines == nil {
		return nil
	}
	return []string{strings.Join(lines, "\n")}
}

// plain drops what people spell in several ways: "Sign-off", "sign off" and "signoff".
var plain = strings.NewReplacer(" ", "", "-", "", "_", "").Replace

// list lists the open tasks, those that need a person first, or those of a stage, project or worker.
func (c *Commands) list(ctx context.Context, filter string) (string, error) {
	now, wanted := c.Ledger.Now(), plain(strings.ToLower(filter))
	named := func(name string) bool {
		name = plain(strings.ToLower(name))
		return name == wanted || name == "needs"+wanted || name == "in"+wanted
	}
	q := ledger.Query{}
	if named(string(task.StageMerged)) || named(string(task.StageAbandoned)) || named(string(task.StageNotLanded)) {
		q.Statuses = []task.Status{task.Merged, task.Abandoned}
	}
	var first, rest []string
	count := 0
	for t, err := range c.Ledger.Each(ctx, q) {
		if err != nil {
			return "", err
		}
		v := t.View(now)
		if filter != "" && !slices.ContainsFunc([]string{string(v.Stage), string(t.Status), string(v.Need), t.Project, t.Worker}, named) {
			continue
		}
		rows := &rest
		if count++; v.Need != "" {
			rows = &first
		}
		if len(*rows) < maxListed {
			*rows = append(*rows, row(&t, v, now))
		}
	}
	rows := append(first, rest...)[:min(count, maxListed)]
	switch {
	case count > maxListed:
		rows = append(rows, fmt.Sprintf("And %d more. Narrow it with /fleetmind list and a stage, project or worker.", count-maxListed))
	case count == 0 && filter != "":
		return fmt.Sprintf("No open task has the stage, project or worker %q.", task.Line(filter, 60)), nil
	}
	return cmp.Or(strings.Join(rows, "\n"), "No open tasks."), nil
}

func row(t *task.Task, v task.View, now time.Time) string {
	cells := []string{t.ID, string(t.Status), task.Line(t.Worker, 40), task.Age(t.DelegatedAt.Time(), now), t.Headline(80)}
	if plain(string(v.Stage)) != plain(string(t.Status)) {
		cells = append(cells, string(v.Stage))
	}
	if v.Need != "" && v.Need != task.NeedsSignoff {
		cells = append(cells, string(v.Need))
	}
	return strings.Join(cells, " · ")
}
