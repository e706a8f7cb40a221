package prompt

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/roster"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
)

// PM is what a PM's system prompt says of its team.
type PM struct {
	roster.Team
	// Repos has the projects that have a repository.
	Repos map[string]Branch
}

// Branch is what a PM is told of a project's repository.
type Branch struct {
	Name   string
	Checks []string
	// Subjects are those of people's latest commits.
	Subjects []string
	// ByPull says that each plan becomes a pull request.
	ByPull bool
}

// WorkerIDs returns them in order.
func (p *PM) WorkerIDs() []string { return slices.Sorted(maps.Keys(p.Workers)) }

func (p *PM) String() string { return render("pm", p) }

// News is what a PM is woken for.
type News struct {
	// Discussed each speak for a proposal that a person has answered in words.
	Discussed []plan.View
	Blocked   []task.Task
	Ended     []plan.View
	// ForIssue says that it is woken in the session of one, where it can do little, and may read words from a forge.
	ForIssue bool
}

// Gather finds the news in some tasks. Each plan ends by itself, whatever else its session has open.
func Gather(records plan.Records, taskIDs []string, forIssue bool) (n News, err error) {
	n.ForIssue = forIssue
	if read := records.Task; !forIssue {
		records.Task = func(id string) (task.Task, error) {
			t, err := read(id)
			return t.Screened(), err
		}
	}
	seen := map[string]bool{}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(taskIDs))) {
		switch t, err := records.Task(id); {
		case errors.Is(err, task.NoSuchTask):
		case err != nil:
			return n, err
		case t.Status == task.Blocked && !t.Waiting():
			n.Blocked = append(n.Blocked, t)
		case t.Unstarted() && t.Planner != nil && t.Planner.Reply != "", t.Ended() && !seen[t.Plan]:
			v, err := plan.Of(records, t)
			if err != nil {
				return n, err
			} else if t.Unstarted() {
				n.Discussed = append(n.Discussed, v)
			} else if seen[t.Plan] = t.Plan != ""; !v.Open() {
				n.Ended = append(n.Ended, v)
			}
		}
	}
	return n, nil
}

// String is the prompt, or "" if there is no news.
func (n *News) String() string {
	if len(n.Discussed)+len(n.Blocked)+len(n.Ended) == 0 {
		return ""
	}
	return render("wake", n)
}

// Repeats reports whether a PM's reply is little more than a question that the chat has already.
func (n *News) Repeats(reply string) bool {
	const little = 200
	flat := func(words string) string { return strings.ToLower(text.Line(words, len(words))) }
	return len(n.Discussed)+len(n.Ended) == 0 && slices.ContainsFunc(n.Blocked, func(t task.Task) bool {
		return t.Question() != "" && strings.Contains(flat(reply), flat(t.Question())) &&
			len(reply) < len(t.Question())+little
	})
}

// Issue is what a PM reads in the session that plans one.
type Issue struct {
	plan.Asked
	Branch Branch
}

func (i *Issue) String() string { return render("issue", i) }
