// Package project is a project with a repository, as the config describes it.
// It turns a task into the values that the judge takes.
package project

import (
	"context"

	"github.com/clawcrew/clawcrew/core/prompt"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/taskgit"
	"github.com/clawcrew/clawcrew/tools/verify/gitstore"
	"github.com/clawcrew/clawcrew/tools/verify/judge"
)

// Project is a repository, and how work in it is judged.
type Project struct {
	Repo   taskgit.Repo
	Policy judge.Policy
	Access judge.Access

	// Reviewer is the agent that must approve a change, if any.
	Reviewer string
	// Follow is the branch that the project's own takes in before a task starts, if any.
	Follow    gitstore.Branch
	AutoMerge bool
	// Pulls is nil unless the project's work goes by pull request.
	Pulls *Pulls

	// whole is set in a copy for a plan's branch, which shares the activity of the whole project.
	whole    *Project
	activity judge.Activity
}

// ForPlanBranch returns a copy of the project that lands on a plan's branch. With no branch, it returns the project.
func (p *Project) ForPlanBranch(branch string) *Project {
	if branch == "" {
		return p
	}
	return &Project{
		Repo:      p.Repo.ForPlanBranch(gitstore.Branch(branch)),
		Policy:    p.Policy,
		Access:    p.Access,
		Reviewer:  p.Reviewer,
		AutoMerge: true, // The person decides on the forge.
		Pulls:     p.Pulls,
		whole:     p,
	}
}

// Judge returns the judge of the project's changes.
func (p *Project) Judge() *judge.Judge {
	activity := &p.activity
	if p.whole != nil {
		activity = &p.whole.activity
	}
	return &judge.Judge{
		Store:    p.Repo.Store(),
		Home:     p.Repo.Home,
		Checkout: p.Repo.Dir,
		Policy:   p.Policy,
		Access:   p.Access,
		Activity: activity,
	}
}

// CopyWork makes a clean clone in a folder, which has a tree of a task's work as one commit on a tip.
func (p *Project) CopyWork(
	ctx context.Context,
	t *task.Task,
	tree gitstore.Tree,
	tip gitstore.Commit,
	folder string,
) error {
	store := p.Repo.Store()
	commit, err := store.Throwaway(ctx, t.ID, tree, tip, subjectOf(t))
	if err != nil {
		return err
	}
	return store.Copy(ctx, commit, p.Repo.Branch, tip, folder)
}

// Brief returns what whoever plans work in the project is told of its repository.
func (p *Project) Brief(ctx context.Context) prompt.Branch {
	return prompt.Branch{
		Name:     string(p.Repo.Branch),
		Checks:   p.Policy.Checks,
		Subjects: p.Repo.Subjects(ctx),
		ByPull:   p.Pulls != nil,
	}
}
