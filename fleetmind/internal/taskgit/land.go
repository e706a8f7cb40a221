package taskgit

import (
	"context"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/tools/verify/gitstore"
)

// LandingCommit makes the commit that a proven task is to land as, signed if the repository asks for that.
func (r Repo) LandingCommit(ctx context.Context, t *task.Task) (gitstore.Commit, error) {
	landing := gitstore.Landing{
		Tree:    gitstore.Tree(t.Change.Proof.Tree),
		Onto:    gitstore.Commit(t.Change.Proof.Base),
		Merges:  gitstore.Commit(t.Merges()),
		Message: LandingMessage(t),
	}
	return r.Work(t).LandingCommit(ctx, landing)
}

func intendedMove(t *task.Task) gitstore.Move {
	return gitstore.Move{From: gitstore.Commit(t.Landing.From), To: gitstore.Commit(t.Landing.Commit)}
}

// Advance moves the branch as a task intends, or returns [gitstore.ErrMoved].
// After any error, ask LandedAs what has happened.
func (r Repo) Advance(ctx context.Context, t *task.Task) error {
	return r.Work(t).Land(ctx, intendedMove(t), ChangeOf(t.Change.Content))
}

// LandedAs returns the commit that a task's intended landing has become, or "" if the branch never
// moved to it, and the branch's tip.
func (r Repo) LandedAs(ctx context.Context, t *task.Task) (landed, tip gitstore.Commit, err error) {
	return r.Work(t).LandedAs(ctx, intendedMove(t))
}

// HoldsWorkOf reports whether a tip still has what a task has landed:
// as it was, rebased or squashed, and not reverted.
func (r Repo) HoldsWorkOf(ctx context.Context, tip gitstore.Commit, t *task.Task) (bool, error) {
	return r.workByID(t.ID).StillLanded(ctx, gitstore.Commit(t.Landed()), tip)
}
