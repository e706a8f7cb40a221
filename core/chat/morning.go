package chat

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/clawcrew/clawcrew/core/budget"
	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
)

// A section spells out its first few tasks, so that all fit one screen. It names the rest by id, up to a point.
const (
	maxNeeds   = 8
	maxRunning = 4
	maxLanded  = 4
	maxListed  = 20
	maxNamed   = 60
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
		return strings.Join(append(s.lines, "Also "+text.Some(s.ids, rest, maxNamed)), "\n")
	}
	return strings.Join(s.lines, "\n")
}

func (s *section) under(heading string) []string {
	if s.count == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%s (%d)\n%s", heading, s.count, s)}
}

// Gateway is how one gateway stands.
type Gateway struct {
	Paused bool
	// Today is what it has spent, unless that is Unknown.
	Today   budget.Usage
	Unknown error
	PerDay  budget.Budget
}

// Morning is the view for someone who has been away: what needs them, what is running, what has landed,
// and what it cost. It takes the open tasks, those that may have ended lately, and the plans whose pull request is open.
func Morning(
	open iter.Seq2[task.Task, error],
	ended []task.Task,
	inPull []plan.Plan,
	g Gateway,
	now time.Time,
) (string, error) {
	needs := map[task.Need]*section{}
	for _, need := range task.Needs() {
		needs[need] = &section{}
	}
	var running, waiting, landed, dropped, pulls section
	var used budget.Usage
	place := func(t *task.Task) {
		name := func() string { return t.ID + " " + t.Headline(40) }
		recent := now.Sub(t.Touched()) < 24*time.Hour
		switch v := t.View(now); {
		case v.Need != "" && (t.Open() || now.Sub(t.Touched()) < task.StaleAfter):
			needs[v.Need].add(t.ID, maxNeeds/2, func() string {
				reason := text.Line(v.Reason, 120)
				if v.Need == task.NeedsSignoff {
					reason = t.SignoffReasons(3)
				}
				return strings.TrimSuffix(
					fmt.Sprintf("%s: %s\n%s", v.Need, name(), text.Quote(reason, len(reason))),
					"\n│ ",
				) + "\n" + v.Command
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
			running.add(t.ID, maxRunning, func() string {
				line := fmt.Sprintf("%s · %s, %s", name(), v.Stage, text.Line(t.Worker, 20))
				if deed := t.LastDeed(
					60,
					now,
				); deed != "" &&
					(v.Stage == task.StageWorking || v.Stage == task.StageReview) {
					line += "\n" + text.Quote(deed, len(deed))
				}
				return line
			})
		}
		used = used.Plus(t.Used())
	}
	for t, err := range open {
		if err != nil {
			return "", err
		}
		place(&t)
	}
	for i := range ended {
		place(&ended[i])
	}
	for _, p := range inPull {
		pulls.add(p.ID, maxLanded, func() string { return p.ID + " " + text.Name(p.Pull.URL) })
	}

	var parts []string
	if g.Paused {
		parts = append(parts, "This gateway is paused. To go on: /fleetmind resume")
	}
	parts = slices.Concat(
		parts,
		needsYou(needs),
		pulls.under("Open pull requests"),
		running.under("Running"),
		inOneLine("Waiting or queued", waiting),
		landed.under("Landed or done in the last day"),
		inOneLine("Abandoned", dropped),
	)
	return strings.Join(append(parts, g.cost(used)...), "\n\n"), nil
}

func needsYou(needs map[task.Need]*section) []string {
	var lines []string
	count := 0
	for _, need := range task.Needs() {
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
	return []string{fmt.Sprintf("%s (%d): %s", heading, s.count, text.Some(s.ids, s.count, maxNamed))}
}

func (g Gateway) cost(used budget.Usage) []string {
	var lines []string
	if used != (budget.Usage{}) {
		lines = append(lines, "Spent on these tasks: "+used.String())
	}
	switch today := g.Today; {
	case g.Unknown != nil:
		lines = append(lines, "Spent today: "+g.Unknown.Error())
	case today != (budget.Usage{}) && g.PerDay.IsSet():
		lines = append(lines, fmt.Sprintf("Spent today on this gateway: %s, of %s", today, g.PerDay))
	case today != (budget.Usage{}):
		lines = append(lines, "Spent today on this gateway: "+today.String())
	}
	if lines == nil {
		return nil
	}
	return []string{strings.Join(lines, "\n")}
}
