package roster

import (
	"fmt"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/preset"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
)

// Nearest returns the worker that a name was most likely meant for.
func (team Team) Nearest(name string) string {
	workers := team.workerNames()
	if i := slices.IndexFunc(workers, func(worker string) bool { return team.Workers[worker] == name }); i >= 0 {
		return workers[i] // It is the agent's id that was given.
	}
	if nearest := preset.Nearest(name, workers, 1); len(nearest) > 0 {
		return nearest[0]
	}
	return "WORKER" // a placeholder in a command, since the config has no workers
}

// Doubts warns of each worker and project of some tasks that the config lacks. Either may be known to another gateway.
func (team Team) Doubts(tasks ...*task.Task) string {
	var doubts []string
	for _, t := range tasks {
		for _, doubt := range []string{team.WorkerDoubt(t.Worker), team.projectDoubt(t.Project)} {
			if doubt != "" && !slices.Contains(doubts, doubt) {
				doubts = append(doubts, doubt)
			}
		}
	}
	return strings.Join(doubts, " ")
}

// WorkerDoubt returns a warning if the config has workers, and lacks this one.
func (team Team) WorkerDoubt(worker string) string {
	if _, known := team.Workers[worker]; known || len(team.Workers) == 0 {
		return ""
	}
	const format = "Warning: this gateway knows no worker %q. Unless another gateway serves it, " +
		"the task will not start; the nearest worker is %q, and you can reassign it."
	return fmt.Sprintf(format, worker, team.Nearest(worker))
}

func (team Team) projectDoubt(project string) string {
	if _, known := team.Projects[project]; known || len(team.Projects) == 0 {
		return ""
	}
	const format = "Warning: project %q is not configured, so the task has no repository, checks or project budget; " +
		"the nearest project is %q."
	nearest := preset.Nearest(project, team.projectNames(), 1)
	return fmt.Sprintf(format, project, nearest[0])
}

// CheckProject refuses a name that is nearly that of a configured project. Its task would run with none of that
// project's safeguards.
func (team Team) CheckProject(name string) error {
	if _, known := team.Projects[name]; known {
		return nil
	}
	var meant []string
	for _, configured := range team.projectNames() {
		if nearMiss(name, configured, team.Projects[configured].Repo) {
			meant = append(meant, fmt.Sprintf("%q", configured))
		}
	}
	if meant == nil {
		return nil
	}
	const format = "project %q is not configured, so its tasks would have no folder, checks or budget; " +
		"use %s, as the config spells it. If it is another project, a person can add it to projects"
	return task.Refuse(task.BadInput, format, text.Line(name, 200), strings.Join(meant, " or "))
}

// nearMiss reports whether a name was probably meant for a project, which has its repository in the folder repo.
func nearMiss(name, project, repo string) bool {
	given := parts(name)
	own := parts(project)
	if len(given) == 0 || len(own) == 0 {
		return false
	}
	folder := parts(repo)
	namesRepo := len(folder) > 0 && last(given) == last(folder)
	inPath := slices.Contains(given, last(own))
	otherSpelling := strings.Join(given, "") == strings.Join(own, "")
	return namesRepo || inPath || otherSpelling || mistyped(last(given), last(own))
}

func last(names []string) string { return names[len(names)-1] }

var separators = strings.NewReplacer("-", "", "_", "", ".", "", " ", "")

// parts splits a path or an address into its names, without their case, their separators or a ".git".
func parts(path string) []string {
	endsName := func(r rune) bool { return strings.ContainsRune(`/\:@#`, r) }
	var names []string
	for field := range strings.FieldsFuncSeq(strings.ToLower(path), endsName) {
		name := separators.Replace(strings.TrimSuffix(field, ".git"))
		if name != "" {
			names = append(names, name)
		}
	}
	return names
}

// mistyped allows a longer name more slips. One slip in a short name makes another word, as in "api" and "app".
func mistyped(a, b string) bool {
	switch length := max(len([]rune(a)), len([]rune(b))); {
	case length < 4:
		return false
	case length < 10:
		return preset.Distance(a, b) <= 1
	}
	return preset.Distance(a, b) <= 2
}
