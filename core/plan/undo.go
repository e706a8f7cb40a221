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
	// Tasks has the ids of the Drafts, and Undone those of the tasks whose work they revert.
	Tasks  []string `json:"undo_tasks"`
	Undone []string `json:"undone"`
	// BuiltOn has the tasks that have landed since, and that came after that work or changed its files.
	BuiltOn []string `json:"built_on"`
	// Held has the tasks that come after that work, and have not ended.
	Held []string `json:"held"`

	titles map[string]string
}

// Undo decides how the landed work of a task or a plan is reverted.
// While the ledger stays as it is, it gives the same ids each time.
func Undo(records Records, by task.Actor, id string) (Undoing, error) {
	if _, err := by.Admit(task.Undo, true); err != nil {
		return Undoing{}, err
	}
	tasks, title, err := tasksOf(records, id)
	if err != nil {
		return Undoing{}, err
	}
	landed, err := undoable(records, id, tasks)
	if err != nil {
		return Undoing{}, err
	}
	var u Undoing
	for _, onOneBranch := range byBranch(landed) {
		d, err := revert(records, onOneBranch, title)
		if err != nil {
			return Undoing{}, err
		}
		d.DelegatedBy = by.Name
		u.Drafts = append(u.Drafts, d)
		u.Tasks = append(u.Tasks, d.ID)
		for _, undone := range d.Git.Undo {
			u.Undone = append(u.Undone, undone.Task)
		}
	}
	return u, nil
}

// tasksOf returns the tasks that the id of a task or a plan stands for, and its title.
func tasksOf(records Records, id string) (tasks []task.Task, title string, err error) {
	if LooksLikeID(id) {
		v, err := Read(records, id)
		return v.Tasks, v.Title, err
	}
	if err := task.CheckID(id); err != nil {
		return nil, "", err
	}
	t, err := records.Task(id)
	return []task.Task{t}, titleToRevert(&t), err
}

// titleToRevert names a task's commit. The subject of one for a review or for CI may repeat words from a forge, and
// that task's own title says nothing.
func titleToRevert(t *task.Task) string {
	switch {
	case t.HasStockTitle():
		return "commit " + proof.Short(t.Landed())
	case t.ShipTitle != "" && t.Git == nil:
		return t.ShipTitle
	}
	return t.Headline(200)
}

// undoable returns those of an id's tasks that can be undone. With none, it says why.
func undoable(records Records, id string, tasks []task.Task) (landed []task.Task, err error) {
	const nothing = "nothing of %s has landed in a repository, so there is nothing to undo; abandon gives up open work"
	why := task.Refuse(task.WrongStatus, nothing, id)
	for _, t := range tasks {
		undone, err := IsUndone(records, &t)
		if err != nil {
			return nil, err
		}
		switch {
		case t.Landed() == "":
		case t.Git != nil && t.HouseRule() == nil && LooksLikeID(id):
			// A plan's merges and reverts are not the work that it asked for.
		case undone:
			why = task.Refuse(task.WrongStatus, "task %s undoes task %s already", t.UndoneBy, t.ID)
		case t.Merges() != "" || t.Landing.ByHand():
			const format = "task %s brought in commits that are not the team's; revert those with git"
			why = task.Refuse(task.WrongStatus, format, t.ID)
		default:
			landed = append(landed, t)
		}
	}
	if landed == nil {
		return nil, why
	}
	return landed, nil
}

// byBranch groups landed tasks by their project and branch, and keeps their order.
func byBranch(landed []task.Task) (groups [][]task.Task) {
	for _, t := range landed {
		i := slices.IndexFunc(groups, func(group []task.Task) bool {
			return group[0].Project == t.Project && group[0].Landing.Branch == t.Landing.Branch
		})
		if i < 0 {
			groups = append(groups, []task.Task{t})
		} else {
			groups[i] = append(groups[i], t)
		}
	}
	return groups
}

// revert returns the draft that undoes some landings on one branch.
func revert(records Records, landed []task.Task, title string) (task.Draft, error) {
	first := &landed[0]
	into, err := planForRevert(records, first)
	if err != nil {
		return task.Draft{}, err
	}
	work := &task.GitWork{}
	lines := []string{"A person has asked to undo this work:"}
	for _, t := range landed {
		work.Undo = append(work.Undo, task.Undone{Task: t.ID, Commit: t.Landed()})
		lines = append(lines, fmt.Sprintf("Task %s, which landed as %s.", t.Titled(), proof.Short(t.Landed())))
	}
	id, err := revertID(records, work.Undo)
	if err != nil {
		return task.Draft{}, err
	}
	d := task.Draft{
		ID:               id,
		Into:             into,
		Project:          first.Project,
		Worker:           first.Worker,
		Context:          first.Context,
		Permalink:        first.Permalink,
		Git:              work,
		Title:            fmt.Sprintf("Revert %q", text.Line(title, 100)),
		Description:      strings.Join(lines, "\n"),
		DefinitionOfDone: "That work is gone from the branch, all later work stays, and the checks pass.",
	}
	if first.From(task.FromIssue) {
		d.Source = first.Source // It repeats that task's title, which may hold a stranger's words.
	}
	return d, nil
}

// planForRevert returns the plan that a task's revert joins, which is the task's own while its pull request is open.
// Otherwise it returns "", and the revert is a plan of its own.
func planForRevert(records Records, t *task.Task) (string, error) {
	id := onBranch(t)
	if id == "" {
		return "", nil
	}
	p, err := records.Plan(id)
	switch {
	case errors.Is(err, NoSuchPlan):
		return "", nil
	case err != nil:
		return "", err
	case p.pullMerged():
		return "", nil
	case p.detoured():
		const format = "%s was merged into %s, and is not on the project's branch; revert it there yourself"
		return "", task.Refuse(task.WrongStatus, format, id, text.Name(p.Pull.Detour.Branch))
	case p.closed():
		const format = "%s was given up before its pull request was merged, so there is nothing to undo"
		return "", task.Refuse(task.WrongStatus, format, id)
	}
	return id, nil
}

// revertID returns the first free id for a revert of some work. An earlier one may have been abandoned, or undone.
func revertID(records Records, undone []task.Undone) (string, error) {
	for n := 0; ; n++ {
		id := shortDigest(undone, n)
		_, err := records.Task(id)
		if errors.Is(err, task.NoSuchTask) {
			return id, nil
		}
		if err != nil {
			return "", err
		}
	}
}

// Affects notes which of a project's tasks the undoing bears on. They must include those that it undoes.
func (u *Undoing) Affects(tasks []task.Task) {
	if u.titles == nil {
		u.titles = map[string]string{}
	}
	firstChanged := u.firstChanges(tasks)
	for i := range tasks {
		t := &tasks[i]
		u.titles[t.ID] = t.ID + " (" + t.Headline(40) + ")"
		comesAfter := slices.ContainsFunc(t.After, u.undoes)
		sharesAFile := slices.ContainsFunc(filesOf(t), func(f proof.File) bool {
			return firstChanged[f.Path] != "" && t.MergedAt >= firstChanged[f.Path]
		})
		landedOwnWork := t.Landed() != "" && t.Git == nil
		switch {
		case u.undoes(t.ID):
		case landedOwnWork && (comesAfter || sharesAFile):
			u.BuiltOn = append(u.BuiltOn, t.ID)
		case comesAfter && !t.Ended():
			u.Held = append(u.Held, t.ID)
		}
	}
}

func (u *Undoing) undoes(id string) bool { return slices.Contains(u.Undone, id) }

// firstChanges returns when the undone work first changed each of its files.
func (u *Undoing) firstChanges(tasks []task.Task) map[string]task.Stamp {
	first := map[string]task.Stamp{}
	for i := range tasks {
		t := &tasks[i]
		if !u.undoes(t.ID) {
			continue
		}
		for _, file := range filesOf(t) {
			if first[file.Path] == "" || t.MergedAt < first[file.Path] {
				first[file.Path] = t.MergedAt
			}
		}
	}
	return first
}

func filesOf(t *task.Task) []proof.File {
	if t.Change == nil || t.Change.Proof == nil {
		return nil
	}
	return t.Change.Proof.Files
}

// maxNamed is how many tasks one line about an undo names.
const maxNamed = 20

func (u *Undoing) String() string {
	return u.Outcome() + " To stop it: /fleetmind abandon " + strings.Join(u.Tasks, ",")
}

// Outcome says what the undoing does, and which tasks it bears on.
func (u *Undoing) Outcome() string {
	var b strings.Builder
	if len(u.BuiltOn) > 0 {
		fmt.Fprintf(&b, "These have landed on top of that work, and stay: %s.\n", u.titled(u.BuiltOn))
	}
	if len(u.Held) > 0 {
		fmt.Fprintf(&b, "These come after it, and are held: %s.\n", u.titled(u.Held))
	}
	const format = "Task %s reverts %s, and lands once the checks pass."
	fmt.Fprintf(&b, format, strings.Join(u.Tasks, ","), text.Some(u.Undone, len(u.Undone), maxNamed))
	return b.String()
}

func (u *Undoing) titled(ids []string) string {
	var titles []string
	for _, id := range ids {
		titles = append(titles, u.titles[id])
	}
	return text.Some(titles, len(titles), maxNamed)
}
