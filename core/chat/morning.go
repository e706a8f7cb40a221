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
	maxSpeltOut = 4
	maxNamed    = 60
)

// section is some tasks in a few words each.
type section struct {
	lines []string
	// ids are those of the tasks that have no line.
	ids   []string
	count int
}

// add gives a task a line, if there is room for one.
func (s *section) add(id string, line func() string) {
	if len(s.lines) == maxSpeltOut {
		s.addID(id)
		return
	}
	s.count++
	s.lines = append(s.lines, line())
}

func (s *section) addID(id string) {
	s.count++
	if len(s.ids) < maxNamed {
		s.ids = append(s.ids, id)
	}
}

func (s *section) String() string {
	lines := strings.Join(s.lines, "\n")
	if rest := s.count - len(s.lines); rest > 0 {
		return lines + "\nAlso " + text.Some(s.ids, rest, maxNamed)
	}
	return lines
}

// under returns the section with a heading, or "" if it is empty.
func (s *section) under(heading string) string {
	if s.count == 0 {
		return ""
	}
	return fmt.Sprintf("%s (%d)\n%s", heading, s.count, s)
}

// inOneLine returns a heading and the section's ids, or "" if it is empty.
func (s *section) inOneLine(heading string) string {
	if s.count == 0 {
		return ""
	}
	return fmt.Sprintf("%s (%d): %s", heading, s.count, text.Some(s.ids, s.count, maxNamed))
}

// Gateway is how one gateway stands.
type Gateway struct {
	Paused bool
	// Today is what it has spent. If that cannot be read, Unknown says why.
	Today   budget.Usage
	Unknown error
	PerDay  budget.Budget
}

// Morning returns the view for someone who has been away: what needs them, what is running, what has landed, and
// what it cost. It takes the open tasks, those that may have ended lately, and the plans whose pull request is open.
func Morning(
	open iter.Seq2[task.Task, error],
	ended []task.Task,
	inPull []plan.Plan,
	g Gateway,
	now time.Time,
) (string, error) {
	m := morning{now: now, needs: map[task.Need]*section{}}
	for _, need := range task.Needs() {
		m.needs[need] = &section{}
	}
	for t, err := range open {
		if err != nil {
			return "", err
		}
		m.add(&t)
	}
	for i := range ended {
		m.add(&ended[i])
	}
	var pulls section
	for _, p := range inPull {
		pulls.add(p.ID, func() string { return p.ID + " " + text.Name(p.Pull.URL) })
	}
	paragraphs := []string{
		g.pauseNotice(),
		m.needsYou(),
		pulls.under("Open pull requests"),
		m.running.under("Running"),
		m.waiting.inOneLine("Waiting or queued"),
		m.landed.under("Landed or done in the last day"),
		m.undone.under("Undone"),
		m.abandoned.inOneLine("Abandoned"),
		g.cost(m.used),
	}
	return strings.Join(slices.DeleteFunc(paragraphs, func(p string) bool { return p == "" }), "\n\n"), nil
}

// morning sorts tasks into the sections of the view.
type morning struct {
	now                                         time.Time
	needs                                       map[task.Need]*section
	running, waiting, landed, undone, abandoned section
	// used is what the tasks in the sections have taken.
	used budget.Usage
}

func (m *morning) add(t *task.Task) {
	v := t.View(m.now)
	untouchedFor := m.now.Sub(t.Touched())
	stillMatters := t.Open() || untouchedFor < task.StaleAfter
	switch {
	case v.Need != "" && stillMatters:
		m.needs[v.Need].add(t.ID, func() string { return needLines(t, v) })
	case t.Ended() && untouchedFor >= 24*time.Hour:
		return
	case v.Stage == task.StageUndone:
		m.undone.add(t.ID, func() string { return shortName(t) + " · " + t.Revert.String() })
	case t.Finished():
		m.landed.add(t.ID, func() string { return shortName(t) })
	case t.Ended():
		m.abandoned.addID(t.ID)
	case v.Stage == task.StageWaiting || v.Stage == task.StageQueued:
		m.waiting.addID(t.ID)
	default:
		m.running.add(t.ID, func() string { return runningLines(t, v, m.now) })
	}
	m.used = m.used.Plus(t.Used())
}

func shortName(t *task.Task) string { return t.ID + " " + t.Headline(40) }

// needLines says what a task needs, why, and which command gives it that.
func needLines(t *task.Task, v task.View) string {
	reason := text.Line(v.Reason, 120)
	if v.Need == task.NeedsSignoff {
		reason = t.SignoffReasons(3)
	}
	lines := []string{fmt.Sprintf("%s: %s", v.Need, shortName(t))}
	if strings.TrimSpace(reason) != "" {
		lines = append(lines, t.HostsAsCode(text.Quote(reason, len(reason))))
	}
	return strings.Join(append(lines, v.Command), "\n")
}

// runningLines says who has a task, and what they last did.
func runningLines(t *task.Task, v task.View, now time.Time) string {
	line := fmt.Sprintf("%s · %s, %s", shortName(t), v.Stage, text.Line(t.Worker, 20))
	agentAtWork := v.Stage == task.StageWorking || v.Stage == task.StageReview
	if deed := t.LastDeed(60, now); agentAtWork && deed != "" {
		line += "\n" + t.HostsAsCode(text.Quote(deed, len(deed)))
	}
	return line
}

func (m *morning) needsYou() string {
	var lines []string
	count := 0
	for _, need := range task.Needs() {
		if s := m.needs[need]; s.count > 0 {
			lines = append(lines, s.String())
			count += s.count
		}
	}
	if count == 0 {
		return "Nothing needs you."
	}
	return fmt.Sprintf("Needs you (%d)\n%s", count, strings.Join(lines, "\n"))
}

func (g Gateway) pauseNotice() string {
	if !g.Paused {
		return ""
	}
	return "This gateway is paused. To go on: /fleetmind resume"
}

func (g Gateway) cost(used budget.Usage) string {
	var nothing budget.Usage
	var lines []string
	if used != nothing {
		lines = append(lines, "Spent on these tasks: "+used.String())
	}
	switch {
	case g.Unknown != nil:
		lines = append(lines, "Spent today: "+g.Unknown.Error())
	case g.Today == nothing:
	case g.PerDay.IsSet():
		lines = append(lines, fmt.Sprintf("Spent today on this gateway: %s, of %s", g.Today, g.PerDay))
	default:
		lines = append(lines, "Spent today on this gateway: "+g.Today.String())
	}
	return strings.Join(lines, "\n")
}
