package taskgit

import (
	"context"
	"fmt"

	"github.com/clawcrew/clawcrew/core/houserules"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/tools/verify/gitstore"
)

// HouseRules returns the rules that a commit has for agents, or "".
func (r Repo) HouseRules(ctx context.Context, tip gitstore.Commit) (string, error) {
	file, err := r.rulesFile(ctx, tip)
	return houserules.Text(file.Start), err
}

func (r Repo) rulesFile(ctx context.Context, tip gitstore.Commit) (gitstore.TextFile, error) {
	file, err := r.Store().FirstFile(ctx, tip.Tree(), houserules.Files(), houserules.MaxFile)
	if err != nil {
		return gitstore.TextFile{}, fmt.Errorf("read the house rules of %s: %w", r.Branch, err)
	}
	return file, nil
}

// KnownHouseRules returns the branch's rules as this machine knows them, without asking a remote.
// A repository that cannot be read has none: its first task will say what is wrong.
func (r Repo) KnownHouseRules(ctx context.Context) string {
	file, _ := r.Line().FirstKnownFile(ctx, houserules.Files(), houserules.MaxFile)
	return houserules.Text(file.Start)
}

// WithRule returns the file of a commit's rules, and its content once a rule is added.
// If the file takes no such rule, the error is a [*task.Refusal].
func (r Repo) WithRule(ctx context.Context, tip gitstore.Commit, rule string) (path, content string, err error) {
	file, err := r.rulesFile(ctx, tip)
	if err != nil {
		return "", "", err
	}
	if file.Path == "" {
		file.Path = houserules.DefaultFile
		free, err := r.Store().IsFree(ctx, tip.Tree(), file.Path)
		if err != nil {
			return "", "", err
		}
		if !free {
			const format = "%s is neither a file nor a link to a file in the repository; mend that, and add the rule again"
			return "", "", task.Refuse(task.BadInput, format, file.Path)
		}
	}
	// A file that was cut in reading fills the limit by itself, so it is refused, and never written back short.
	content, err = houserules.Add(file.Path, file.Start, rule)
	if err != nil {
		return "", "", task.Refuse(task.BadInput, "%v", err)
	}
	return file.Path, content, nil
}

// MakeRule adds a task's rule to a tip, and keeps that as the task's last ship. It refuses as WithRule does.
func (r Repo) MakeRule(ctx context.Context, t *task.Task, tip gitstore.Commit) (task.Content, error) {
	path, content, err := r.WithRule(ctx, tip, t.HouseRule().Words)
	if err != nil {
		return task.Content{}, err
	}
	change, err := r.Work(t).MakeEdit(ctx, tip, path, content)
	return ContentOf(change), err
}

// TryRule returns the refusal that a rule would meet on the branch now, or whatever keeps it from finding out.
func (r Repo) TryRule(ctx context.Context, rule string) error {
	tip, err := r.Tip(ctx)
	if err != nil {
		return err
	}
	_, _, err = r.WithRule(ctx, tip, rule)
	return err
}
