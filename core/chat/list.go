package chat

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
)

// maxListed is how many tasks a list shows.
const maxListed = 20

var separators = strings.NewReplacer(" ", "", "-", "", "_", "")

// plain drops what people spell in several ways: "Sign-off", "sign off" and "signoff".
func plain(name string) string { return separators.Replace(strings.ToLower(name)) }

// matches reports whether a filter means any of some names. It may leave out a leading "needs" or "in".
func matches(filter string, names ...string) bool {
	wanted := plain(filter)
	spellings := []string{wanted, "needs" + wanted, "in" + wanted}
	return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(spellings, plain(name)) })
}

// List lists the open tasks, those that need a person first, or those of a stage, project or worker.
func List(tasksIn func([]task.Status) iter.Seq2[task.Task, error], filter string, now time.Time) (string, error) {
	statuses := task.OpenStatuses()
	ended := []task.Stage{task.StageMerged, task.StageUndone, task.StageAbandoned, task.StageNotLanded}
	if slices.ContainsFunc(ended, func(stage task.Stage) bool { return matches(filter, string(stage)) }) {
		statuses = []task.Status{task.Merged, task.Abandoned}
	}
	var needy, others []string
	count := 0
	for t, err := range tasksIn(statuses) {
		if err != nil {
			return "", err
		}
		v := t.View(now)
		if filter != "" && !matches(filter, string(v.Stage), string(t.Status), string(v.Need), t.Project, t.Worker) {
			continue
		}
		count++
		switch {
		case v.Need != "" && len(needy) < maxListed:
			needy = append(needy, row(&t, v, now))
		case v.Need == "" && len(others) < maxListed:
			others = append(others, row(&t, v, now))
		}
	}
	switch {
	case count == 0 && filter == "":
		return "No open tasks.", nil
	case count == 0:
		return fmt.Sprintf("No open task has the stage, project or worker %q.", text.Line(filter, 60)), nil
	}
	rows := slices.Concat(needy, others)
	if count > maxListed {
		const format = "And %d more. Narrow it with /fleetmind list and a stage, project or worker."
		rows = append(rows[:maxListed], fmt.Sprintf(format, count-maxListed))
	}
	return strings.Join(rows, "\n"), nil
}

func row(t *task.Task, v task.View, now time.Time) string {
	standing := string(t.Status)
	if t.InRepo {
		standing = string(v.Stage)
	}
	cells := []string{t.ID, standing, text.Line(t.Worker, 40), text.Age(t.DelegatedAt.Time(), now), t.Headline(80)}
	if plain(string(v.Stage)) != plain(standing) {
		cells = append(cells, string(v.Stage))
	}
	if v.Need != "" && v.Need != task.NeedsSignoff { // The stage says that already.
		cells = append(cells, string(v.Need))
	}
	return strings.Join(cells, " · ")
}
