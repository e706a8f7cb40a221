package project

import (
	"context"

	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/pull"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/taskgit"
	"github.com/clawcrew/clawcrew/tools/verify/gitstore"
	"github.com/clawcrew/clawcrew/tools/verify/judge"
)

// subjectOf returns the subject of the commit in which the checks and the reviewer see a task's work.
func subjectOf(t *task.Task) string {
	subject, _ := pull.CommitText(t)
	return subject
}

// changeOf returns some content that a task has shipped, as the judge takes it.
func changeOf(t *task.Task, content task.Content) judge.Change {
	return judge.Change{
		ID:           t.ID,
		Subject:      subjectOf(t),
		Base:         gitstore.Commit(content.Base),
		Commit:       gitstore.Commit(content.Commit),
		InSubmodules: content.InSubmodules,
		Merges:       gitstore.Commit(t.Merges()),
		ByGit:        t.Change.ByGit,
	}
}

// Prove judges a task's content against a tip of the branch.
// earlier is a proof that the content has passed under the same rules, or nil.
func (p *Project) Prove(
	ctx context.Context, t *task.Task, content task.Content, tip gitstore.Commit, earlier *proof.Proof,
) (proof.Proof, error) {
	return p.Judge().Prove(ctx, judge.Request{
		Change:        changeOf(t, content),
		Branch:        p.Repo.Branch,
		Tip:           tip,
		Paths:         t.Paths,
		NeedsTest:     t.NeedsTest,
		MayLoseTests:  t.MayLoseTests(),
		MeantStrays:   t.Warned,
		Earlier:       earlier,
		PassedBefore:  passedBefore(t, content),
		TrustFreshTip: t.Stage() == task.StageLanding,
	})
}

// passedBefore returns the proof that some content has passed, under whichever rules, or nil.
func passedBefore(t *task.Task, content task.Content) *proof.Proof {
	last := t.Change.Proof
	if last == nil || !last.Passed || last.Commit != content.Commit {
		return nil
	}
	return last
}

// WithoutProducts returns what a task has shipped, less what the setup and the checks make of its base.
func (p *Project) WithoutProducts(ctx context.Context, t *task.Task) (task.Content, error) {
	content := t.Change.Content
	if len(p.Policy.Commands()) == 0 || t.Change.ByGit {
		return content, nil
	}
	empty, err := p.Repo.Store().IsEmpty(ctx, taskgit.ChangeOf(content))
	if err != nil || empty {
		return content, err
	}
	made, err := p.Judge().Products(ctx, changeOf(t, content), p.Repo.Branch)
	if err != nil {
		return content, err
	}
	trimmed, err := p.Repo.Work(t).Trim(ctx, taskgit.ChangeOf(content), made)
	return taskgit.ContentOf(trimmed), err
}

// CheckAhead starts the checks that a queue of approved tasks will need on a tip. It calls failed when one fails.
func (p *Project) CheckAhead(ctx context.Context, tip gitstore.Commit, tasks []task.Task, failed func()) error {
	queue := judge.Queue{Branch: p.Repo.Branch, Tip: tip, Failed: failed}
	for i := range tasks {
		t := &tasks[i]
		queued := judge.Queued{Change: changeOf(t, t.Change.Content), Proven: gitstore.Tree(t.Change.Proof.Tree)}
		queued.Lent = t.Lent
		queue.Changes = append(queue.Changes, queued)
	}
	return p.Judge().CheckAhead(ctx, queue)
}
