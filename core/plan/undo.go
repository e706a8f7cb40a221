package plan

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
)

// Undoing is what comes of asking for landed work to be undone.
type Undoing struct {
	// Drafts are the tasks that are to revert it: one for each branch.
	Drafts []task.Draft `json:"-"`
	// Tasks are their ids, and Undone those of the tasks whose work they revert.
	Tasks  []string `json:"undo_tasks"`
	Undone []string `json:"undone"`
	// BuiltOn have landed since, and came after that work or changed its files. Held have not ended, and come after it.
	BuiltOn []string `json:"built_on"`
	Held    []string `json:"held"`

	titles map[string]string
}

// Undo decides how the landed work of a task or a plan is reverted. While the ledger stays as it is, it gives the same ids each time.
func Undo(records Records, by task.Actor, id string) (u Undoing, err error) {
	if _, err := by.Admit(task.Undo, true); err != nil {
		return u, err
	}
	landed, title, err := toUndo(records, id)
	if err != nil {
		return u, err
	}
	for len(landed) > 0 {
		first := landed[0]
		elsewhere := func(t task.Task) bool { return t.Project != first.Project || t.Landing.Branch != first.Landing.Branch }
		d, err := revert(records, slices.DeleteFunc(slices.Clone(landed), elsewhere), title)
		if err != nil {
			return u, err
		}
		d.DelegatedBy = by.Name
		u.Drafts, u.Tasks = append(u.Drafts, d), append(u.Tasks, d.ID)
		for _, undone := range d.Git.Undo {
			u.Undone = append(u.Undone, undone.Task)
		}
		landed = slices.DeleteFunc(landed, func(t task.Task) bool { return !elsewhere(t) })
	}
	return u, nil
}

// toUndo returns the tasks that an id stands for and that can be undone. With none, it says why.
func toUndo(records Records, id string) (landed []task.Task, title string, err error) {
	var v View
	if LooksLikeID(id) {
		v, err = Read(records, id)
	} else if err = task.CheckID(id); err == nil {
		v.Tasks = make([]task.Task, 1)
		v.Tasks[0], err = records.Task(id)
		v.Title = v.Tasks[0].Headline(200)
	}
	if err != nil {
		return nil, "", err
	}
	why := task.Refuse(
		task.WrongStatus,
		"nothing of %s has landed in a repository, so there is nothing to undo; abandon gives up open work",
		id,
	)
	for _, t := range v.Tasks {
		switch undone, err := IsUndone(records, &t); {
		case err != nil:
			return nil, "", err
		case t.Landed() == "", t.Git != nil && LooksLikeID(id):
		case undone:
			why = task.Refuse(task.WrongStatus, "task %s undoes task %s already", t.UndoneBy, t.ID)
		case t.Merges() != "" || t.Landing.ByHand():
			why = task.Refuse(
				task.WrongStatus,
				"task %s brought in commits that are not the team's; revert those with git",
				t.ID,
			)
		default:
			landed = append(landed, t)
		}
	}
	if landed == nil {
		return nil, "", why
	}
	return landed, v.Title, nil
}

// revert returns the draft that undoes some landings on one branch.
func revert(records Records, landed []task.Task, title string) (task.Draft, error) {
	first := &landed[0]
	d := task.Draft{
		Project:   first.Project,
		Worker:    first.Worker,
		Context:   first.Context,
		Permalink: first.Permalink,
		Git:       &task.GitWork{},
		Title: fmt.Sprintf(
			"Revert %q",
			text.Line(title, 100),
		),
		DefinitionOfDone: "That work is gone from the branch, all later work stays, and the checks pass.",
	}
	if id := onBranch(first); id != "" { // While its pull request is open, the revert joins that.
		switch p, err := records.Plan(id); {
		case err != nil && !errors.Is(err, NoSuchPlan):
			return d, err
		case p.Abandoned != nil && !p.PullEnded(), p.PullEnded() && p.Pull.End != Merged:
			return d, task.Refuse(
				task.WrongStatus,
				"%s was given up before its pull request was merged, so there is nothing to undo",
				id,
			)
		case err == nil && !p.PullEnded():
			d.Into = id
		}
	}
	if first.From(task.FromIssue) {
		d.Source = first.Source // It repeats that task's title.
	}
	lines := []string{"A person has asked to undo this work:"}
	for i := range landed {
		t := &landed[i]
		d.Git.Undo = append(d.Git.Undo, task.Undone{Task: t.ID, Commit: t.Landed()})
		lines = append(lines, fmt.Sprintf("Task %s, which landed as %s.", t.Titled(), proof.Short(t.Landed())))
	}
	d.Description = strings.Join(lines, "\n")
	for n := 0; ; n++ { // An earlier undo may have been abandoned, or itself undone.
		d.ID = digest(d.Git.Undo, n)[:8]
		if _, err := records.Task(d.ID); errors.Is(err, task.NoSuchTask) {
			return d, nil
		} else if err != nil {
			return d, err
		}
	}
}

// Affects notes which of a project's tasks the undoing bears on. They must include those that it undoes.
func (u *Undoing) Affects(tasks []task.Task) {
	files := map[string]task.Stamp{} // with when the undone work first changed each
	for i := range tasks {
		for _, file := range filesOf(&tasks[i]) {
			if at := tasks[i].MergedAt; slices.Contains(u.Undone, tasks[i].ID) &&
				(files[file.Path] == "" || at < files[file.Path]) {
				files[file.Path] = at
			}
		}
	}
	if u.titles == nil {
		u.titles = map[string]string{}
	}
	for i := range tasks {
		t := &tasks[i]
		after := slices.ContainsFunc(t.After, func(id string) bool { return slices.Contains(u.Undone, id) })
		shares := slices.ContainsFunc(
			filesOf(t),
			func(f proof.File) bool { return files[f.Path] != "" && t.MergedAt >= files[f.Path] },
		)
		switch u.titles[t.ID] = t.ID + " (" + t.Headline(40) + ")"; {
		case slices.Contains(u.Undone, t.ID):
		case t.Landed() != "" && t.Git == nil && (after || shares):
			u.BuiltOn = append(u.BuiltOn, t.ID)
		case after && !t.Ended():
			u.Held = append(u.Held, t.ID)
		}
	}
}

func filesOf(t *task.Task) []proof.File {
	if t.Change == nil || t.Change.Proof == nil {
		return nil
	}
	return t.Change.Proof.Files
}

func (u *Undoing) String() string {
	var lines []string
	name := func(before string, ids []string) {
		var titles []string
		for _, id := range ids {
			titles = append(titles, u.titles[id])
		}
		if titles != nil {
			lines = append(lines, before+text.Some(titles, len(titles), 20)+".")
		}
	}
	name("These have landed on top of that work, and stay: ", u.BuiltOn)
	name("These come after it, and are held: ", u.Held)
	return strings.Join(
		append(
			lines,
			fmt.Sprintf("Task %s reverts %s, and lands once the checks pass. To stop it: /fleetmind abandon %[1]s",
				strings.Join(u.Tasks, ","), text.Some(u.Undone, len(u.Undone), 20)),
		),
		"\n",
	)
}
