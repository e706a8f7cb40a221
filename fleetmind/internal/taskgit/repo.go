// Package taskgit is where tasks meet git. It turns a task into the values that gitstore takes, and
// gitstore's answers into what a task's record holds, where commits and trees are plain strings.
package taskgit

import (
	"cmp"
	"context"

	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/tools/verify/gitstore"
)

// Repo is a project's repository, and the branch that its tasks land on.
type Repo struct {
	// Dir is the person's repository.
	Dir    string
	Branch gitstore.Branch
	// Remote, if set, has the branch that counts.
	Remote string
	// Start is set if Branch is a plan's own. Until the remote has that branch, it stands where Start does.
	Start gitstore.Branch
	// Protect are globs of the project's own protected files.
	Protect []string
	// Home is our own folder, in which Project has its store and each task its folder.
	Home, Project string
}

// ForPlanBranch returns a copy of the repository whose tasks land on a plan's own branch.
// With no branch, it returns the repository as it is.
func (r Repo) ForPlanBranch(branch gitstore.Branch) Repo {
	if branch != "" {
		r.Start = r.Branch
		r.Branch = branch
	}
	return r
}

// Repository returns the person's repository.
func (r Repo) Repository() gitstore.Repository {
	return gitstore.Repository{Dir: r.Dir, Remote: r.Remote}
}

// Store returns the project's store.
func (r Repo) Store() gitstore.Store {
	return gitstore.Store{Home: r.Home, Project: r.Project, Repo: r.Repository()}
}

// Line returns the branch that tasks land on.
func (r Repo) Line() gitstore.Line {
	return gitstore.Line{Store: r.Store(), Branch: r.Branch, Start: r.Start}
}

// Work returns a task as gitstore knows it.
func (r Repo) Work(t *task.Task) gitstore.Work {
	work := r.workByID(t.ID)
	work.Message = WorkMessage(t)
	work.MayPushProtected = t.Change.ApprovedByPerson()
	if evidence := t.Evidence(); evidence != nil && evidence.Proof != nil {
		work.CheckedOn = gitstore.Commit(evidence.Proof.Base)
	}
	return work
}

// workByID is enough for what makes no commit.
func (r Repo) workByID(id string) gitstore.Work {
	return gitstore.Work{Line: r.Line(), ID: id, Protect: r.Protect}
}

// Tip fetches the branch, and returns the commit that it is at. See [gitstore.Line.Tip].
func (r Repo) Tip(ctx context.Context) (gitstore.Commit, error) { return r.Line().Tip(ctx) }

// Subjects returns the subjects of the last few commits that people have made on the branch.
// For a plan's branch, those are on the branch that it starts from.
func (r Repo) Subjects(ctx context.Context) []string {
	return r.Repository().Subjects(ctx, cmp.Or(r.Start, r.Branch))
}

// AddBranch makes a branch in the person's repository, at the tip of this one.
func (r Repo) AddBranch(ctx context.Context, name string) error {
	return r.Repository().AddBranch(ctx, gitstore.Branch(name), r.Branch)
}

// ChangeOf returns the content of a task's record as gitstore takes it.
func ChangeOf(content task.Content) gitstore.Change {
	return gitstore.Change{
		Base:         gitstore.Commit(content.Base),
		Tree:         gitstore.Tree(content.Tree),
		Commit:       gitstore.Commit(content.Commit),
		LeftOut:      content.LeftOut,
		InSubmodules: content.InSubmodules,
	}
}

// ContentOf returns a change as a task's record holds it, which has room for only so many paths.
func ContentOf(change gitstore.Change) task.Content {
	return task.Content{
		Base:         string(change.Base),
		Tree:         string(change.Tree),
		Commit:       string(change.Commit),
		LeftOut:      proof.FewPaths(change.LeftOut),
		InSubmodules: proof.FewPaths(change.InSubmodules),
	}
}

// HoldOf returns the hold that a Trouble puts on a task.
func HoldOf(trouble *gitstore.Trouble) task.Hold {
	return task.Hold{
		Kind:   task.HoldKind(trouble.Kind),
		Reason: trouble.Reason,
		Words:  trouble.Output,
		Hosts:  trouble.Hosts,
	}
}
