package prompt

import (
	"errors"
	"fmt"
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
	// Subjects are the subject lines of people's latest commits.
	Subjects []string
	// Rules are the house rules that the branch has for agents.
	Rules string
	// ByPull says that each plan becomes a pull request.
	ByPull bool
}

// WorkerIDs returns the ids of the team's workers, in order.
func (p *PM) WorkerIDs() []string { return slices.Sorted(maps.Keys(p.Workers)) }

func (p *PM) String() string { return render("pm", p) }

// News is what a PM is woken for.
type News struct {
	// Discussed are the plans whose proposal a person has answered in words.
	Discussed []plan.View
	Blocked   []task.Task
	Ended     []plan.View
	// ForIssue says that the PM is woken in the session of an issue, where it can do little, and may read words from a
	// forge.
	ForIssue bool
	// Conversation is how the plan was asked for, since the PM is woken in another session.
	Conversation []Said
}

// Said is one message between a person and the PM.
type Said struct {
	ByPerson bool   `json:"byPerson"`
	Text     string `json:"text"`
}

// Gather finds the news in some tasks. Each plan ends by itself, whatever else its session has open.
func Gather(records plan.Records, taskIDs []string, forIssue bool) (News, error) {
	if !forIssue {
		records = screened(records)
	}
	news := News{ForIssue: forIssue}
	plansSeen := map[string]bool{}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(taskIDs))) {
		t, err := records.Task(id)
		if errors.Is(err, task.NoSuchTask) {
			continue
		}
		if err != nil {
			return news, fmt.Errorf("read task %s for the PM: %w", id, err)
		}
		if t.Status == task.Blocked && !t.Waiting() {
			news.Blocked = append(news.Blocked, t)
			continue
		}

		discussed := t.Unstarted() && t.Planner != nil && t.Planner.Reply != ""
		mayEndPlan := t.Ended() && !plansSeen[t.Plan]
		if !discussed && !mayEndPlan {
			continue
		}
		whole, err := plan.Of(records, t)
		if err != nil {
			return news, fmt.Errorf("read the plan of task %s for the PM: %w", id, err)
		}
		if discussed {
			news.Discussed = append(news.Discussed, whole)
			continue
		}
		if t.Plan != "" { // Each task without a plan is a plan of its own.
			plansSeen[t.Plan] = true
		}
		if !whole.Open() {
			news.Ended = append(news.Ended, whole)
		}
	}
	return news, nil
}

// screened returns records whose tasks have no words from a forge.
func screened(records plan.Records) plan.Records {
	read := records.Task
	records.Task = func(id string) (task.Task, error) {
		t, err := read(id)
		return t.Screened(), err
	}
	return records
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
	if len(n.Discussed) > 0 || len(n.Ended) > 0 {
		return false
	}
	const little = 200
	return slices.ContainsFunc(n.Blocked, func(t task.Task) bool {
		question := t.Question()
		quotes := question != "" && strings.Contains(flatten(reply), flatten(question))
		return quotes && len(reply) < len(question)+little
	})
}

// flatten drops the differences of case and of spacing.
func flatten(s string) string { return strings.ToLower(text.Line(s, len(s))) }

// Issue is what a PM reads in the session that plans an issue.
type Issue struct {
	plan.Asked
	Branch Branch
}

func (i *Issue) String() string { return render("issue", i) }
