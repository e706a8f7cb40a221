package chat

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
)

// plain drops what people spell in several ways: "Sign-off", "sign off" and "signoff".
var plain = strings.NewReplacer(" ", "", "-", "", "_", "").Replace

// List lists the open tasks, those that need a person first, or those of a stage, project or worker.
func List(tasksIn func([]task.Status) iter.Seq2[task.Task, error], filter string, now time.Time) (string, error) {
	wanted := plain(strings.ToLower(filter))
	named := func(name string) bool {
		name = plain(strings.ToLower(name))
		return name == wanted || name == "needs"+wanted || name == "in"+wanted
	}
	statuses := task.OpenStatuses()
	if named(string(task.StageMerged)) || named(string(task.StageAbandoned)) || named(string(task.StageNotLanded)) {
		statuses = []task.Status{task.Merged, task.Abandoned}
	}
	var first, rest []string
	count := 0
	for t, err := range tasksIn(statuses) {
		if err != nil {
			return "", err
		}
		v := t.View(now)
		if filter != "" &&
			!slices.ContainsFunc(
				[]string{string(v.Stage), string(t.Status), string(v.Need), t.Project, t.Worker},
				named,
			) {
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
		rows = append(
			rows,
			fmt.Sprintf("And %d more. Narrow it with /fleetmind list and a stage, project or worker.", count-maxListed),
		)
	case count == 0 && filter != "":
		return fmt.Sprintf("No open task has the stage, project or worker %q.", text.Line(filter, 60)), nil
	}
	return cmp.Or(strings.Join(rows, "\n"), "No open tasks."), nil
}

func row(t *task.Task, v task.View, now time.Time) string {
	cells := []string{
		t.ID,
		string(t.Status),
		text.Line(t.Worker, 40),
		text.Age(t.DelegatedAt.Time(), now),
		t.Headline(80),
	}
	if t.InRepo {
		cells[1] = string(v.Stage)
	} else if plain(string(v.Stage)) != plain(string(t.Status)) {
		cells = append(cells, string(v.Stage))
	}
	if v.Need != "" && v.Need != task.NeedsSignoff {
		cells = append(cells, string(v.Need))
	}
	return strings.Join(cells, " · ")
}
