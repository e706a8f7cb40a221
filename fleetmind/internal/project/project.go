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
	// MutantsChosen says that the config gives their number, which then holds whatever is opened.
	MutantsChosen bool
	// Machine is shared by all the projects of a gateway. Without it, only the project's own bound holds.
	Machine *judge.Machine

	// Reviewer is the agent that must approve a change, if any.
	Reviewer string
	// Follow is the branch that the project's own takes in before a task starts, if any.
	Follow    gitstore.Branch
	AutoMerge bool
	// Pulls is nil unless the project's work goes by pull request.
	Pulls *Pulls

	// whole is set in a copy for a plan's branch or for a task, which shares the activity of the whole project.
	whole    *Project
	activity judge.Activity
}

// ForPlanBranch returns a copy of the project that lands on a plan's branch. With no branch, it returns the project.
func (p *Project) ForPlanBranch(branch string) *Project {
	if branch == "" {
		return p
	}
	onBranch := p.clone()
	onBranch.Repo = p.Repo.ForPlanBranch(gitstore.Branch(branch))
	onBranch.Follow = ""
	onBranch.AutoMerge = true // The person decides on the forge.
	return onBranch
}

// ForTask returns the project as it is for one task: on the branch that the task lands on, and with its lent hosts.
func (p *Project) ForTask(t *task.Task) *Project {
	onBranch := p.ForPlanBranch(t.Branch)
	if len(t.Lent) == 0 {
		return onBranch
	}
	own := onBranch.clone()
	own.Access.Network.Lent = t.Lent
	if !own.MutantsChosen {
		own.Policy.Mutants = own.Access.DefaultMutants()
	}
	return own
}

// clone returns a copy that shares the project's activity.
func (p *Project) clone() *Project {
	return &Project{
		Repo:          p.Repo,
		Policy:        p.Policy,
		Access:        p.Access,
		MutantsChosen: p.MutantsChosen,
		Machine:       p.Machine,
		Reviewer:      p.Reviewer,
		Follow:        p.Follow,
		AutoMerge:     p.AutoMerge,
		Pulls:         p.Pulls,
		whole:         p.original(),
	}
}

func (p *Project) original() *Project {
	if p.whole != nil {
		return p.whole
	}
	return p
}

// Judge returns the judge of the project's changes.
func (p *Project) Judge() *judge.Judge {
	return &judge.Judge{
		Store:    p.Repo.Store(),
		Home:     p.Repo.Home,
		Checkout: p.Repo.Dir,
		Policy:   p.Policy,
		Access:   p.Access,
		Activity: &p.original().activity,
		Machine:  p.Machine,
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
		Rules:    p.Repo.KnownHouseRules(ctx),
		ByPull:   p.Pulls != nil,
	}
}
