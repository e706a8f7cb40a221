package repo

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/changeset"
	"github.com/clawcrew/clawcrew/core/task"
)

// taskBranches are the names that a task's branch may have, in order. The first is out of reach if there
// is a branch named fleetmind, and any is if the person has it checked out, or has committed to it.
func taskBranches(id string) []string {
	return []string{
		"fleetmind/" + id,
		"fleetmind-" + id,
		"fleetmind-" + id + "-2",
		"fleetmind-" + id + "-3",
		"fleetmind-" + id + "-4",
	}
}

// taskBranchesIn returns where those branches, and one named fleetmind, are in the person's repository or in a remote.
func taskBranchesIn(ctx context.Context, git command, where, id string) (map[string]string, error) {
	args := []string{"ls-remote", "--heads", "--", where}
	for _, name := range append(taskBranches(id), "fleetmind") {
		args = append(args, "refs/heads/"+name)
	}
	out, err := git.run(ctx, args...)
	found := map[string]string{}
	for line := range strings.Lines(out) {
		commit, name, _ := strings.Cut(strings.TrimSpace(line), "\trefs/heads/")
		found[name] = commit
	}
	return found, err
}

// isOurs reports whether a task's branch holds nothing but what we have put there.
func (r Repo) isOurs(ctx context.Context, id, commit string) bool {
	ref, _ := r.store().
		run(ctx, "for-each-ref", "--count=1", "--contains", commit, taskRef(id, keptRefs))
		// It fails for a commit that we lack.
	return ref != ""
}

// freeBranch returns the first of a task's branches that we may write.
func (r Repo) freeBranch(
	ctx context.Context,
	id string,
	found map[string]string,
	inUse func(name string) bool,
) (string, error) {
	for i, name := range taskBranches(id) {
		if (i > 0 || found["fleetmind"] == "") &&
			(found[name] == "" || r.isOurs(ctx, id, found[name]) && !inUse(name)) {
			return name, nil
		}
	}
	return "", Troubled(
		"no task branch",
		"",
		"Each branch that could take its work has commits of yours, or is checked out: %s. Rename one.",
		strings.Join(taskBranches(id), ", "),
	)
}

func (r Repo) inUse(ctx context.Context, branch string) bool {
	checkout, err := r.checkoutOf(ctx, branch)
	return checkout != "" || err != nil
}

// setTaskBranch puts a commit on the task's branch in the person's repository, and returns that branch's name.
func (r Repo) setTaskBranch(ctx context.Context, id, commit string) (string, error) {
	found, err := taskBranchesIn(ctx, r.theirs(), r.Dir, id)
	if err != nil {
		return "", err
	}
	if i := slices.IndexFunc(taskBranches(id), func(name string) bool { return found[name] == commit }); i >= 0 {
		return taskBranches(id)[i], nil
	}
	name, err := r.freeBranch(ctx, id, found, func(name string) bool { return r.inUse(ctx, name) })
	if err != nil {
		return "", err
	}
	if err := cmp.Or(r.keep(ctx, id, commit), r.deliver(ctx, commit)); err != nil {
		return "", err
	}
	return name, r.theirs().
		do(context.WithoutCancel(ctx), "update-ref", "-m", "fleetmind: work so far", "refs/heads/"+name, commit, found[name])
}

// deleteTaskBranches deletes those of a task's branches in the person's repository that are ours alone, but for one.
func (r Repo) deleteTaskBranches(ctx context.Context, id, but string) error {
	found, err := taskBranchesIn(ctx, r.theirs(), r.Dir, id)
	for _, name := range taskBranches(id) {
		if name != but && found[name] != "" && r.isOurs(ctx, id, found[name]) && !r.inUse(ctx, name) {
			err = cmp.Or(
				err,
				r.theirs().do(context.WithoutCancel(ctx), "update-ref", "-d", "refs/heads/"+name, found[name]),
			)
		}
	}
	return err
}

// Share puts a change on the task's branch, in the person's repository and in the remote if there is one.
// A change to a protected file is not pushed before a person has approved it. It returns the branch's name where the project's branch counts.
func (r Repo) Share(ctx context.Context, t *task.Task, c task.Content, tip string) (string, error) {
	c, onBranch, err := r.carry(ctx, t, c, tip)
	if err != nil {
		return "", err
	}
	name, err := r.setTaskBranch(ctx, t.ID, c.Commit)
	if err != nil || r.Remote == "" {
		return name, err
	}
	// A forge would run an edited workflow with its secrets, on any branch.
	if protected, err := r.protectedIn(ctx, c); err != nil || len(protected) > 0 && !t.Change.ApprovedByPerson() {
		return name, err
	}
	if !onBranch {
		return "", fmt.Errorf(
			"the work builds on commits that have left %s, and a push would bring them back",
			r.Branch,
		)
	}
	remote, err := r.pushTaskBranch(ctx, t, c)
	if _, failed := err.(*failure); failed { //nolint:errorlint // A Trouble has its own words.
		err = Troubled(
			"push refused",
			err.Error(),
			"The remote %s did not take the task's branch %s, which is in %s.",
			r.Remote,
			name,
			r.Dir,
		)
	}
	return remote, err
}

// Protects says why only a person can approve a change to a file, as the end of a sentence. It is "" for any other.
func (r Repo) Protects(file string) string {
	if changeset.Matches(r.Protect, file) {
		return "is protected"
	}
	return changeset.Protected(file)
}

func (r Repo) protectedIn(ctx context.Context, c task.Content) ([]delta, error) {
	deltas, err := r.store().deltas(ctx, c.Base, c.Commit)
	return slices.DeleteFunc(deltas, func(d delta) bool { return r.Protects(d.path) == "" }), err
}

// ShareHere is Share with no push.
func (r Repo) ShareHere(ctx context.Context, t *task.Task, c task.Content, tip string) (string, error) {
	r.Remote = ""
	return r.Share(ctx, t, c, tip)
}

func (r Repo) pushTaskBranch(ctx context.Context, t *task.Task, c task.Content) (string, error) {
	git, err := r.online(ctx)
	if err != nil {
		return "", err
	}
	found, err := taskBranchesIn(ctx, git, r.Remote, t.ID)
	if err != nil {
		return "", err
	}
	name, err := r.freeBranch(ctx, t.ID, found, func(string) bool { return false })
	if err != nil {
		return "", err
	}
	if there := found[name]; there != "" {
		base, _ := r.store().resolve(ctx, there+"^")
		if differences, err := r.store().
			deltas(ctx, there, c.Commit); err == nil && len(differences) == 0 &&
			base == c.Base {
			return name, nil
		}
	}
	signed, err := r.commit(ctx, true, c.Commit+"^{tree}", workMessage(t), c.Base)
	if err != nil {
		return "", err
	}
	if err := r.keep(ctx, t.ID, signed); err != nil {
		return "", err
	}
	return name, r.push(ctx, "refs/heads/"+name, found[name], signed)
}

// carry moves a change onto the tip if its base has left the branch, so that what the person has
// removed does not come back in its history. It reports false if that would conflict.
func (r Repo) carry(
	ctx context.Context,
	t *task.Task,
	c task.Content,
	tip string,
) (_ task.Content, onBranch bool, err error) {
	if onBranch, err = r.store().contains(ctx, tip, c.Base); onBranch || err != nil {
		return c, onBranch, err
	}
	return r.rebase(ctx, t, c, tip)
}

// rebase moves a change onto the tip, unless that would conflict.
func (r Repo) rebase(
	ctx context.Context,
	t *task.Task,
	c task.Content,
	tip string,
) (_ task.Content, moved bool, err error) {
	tree, conflicts, err := r.Merge(ctx, c.Base, c.Commit, tip)
	if err != nil || len(conflicts) > 0 {
		return c, false, err
	}
	c.Base = tip
	c.Commit, err = r.commit(ctx, false, tree, workMessage(t), tip)
	return c, true, err
}

// withoutStrays returns a change less the files that no branch should get unasked, and names all that its commit then lacks.
func (r Repo) withoutStrays(
	ctx context.Context,
	t *task.Task,
	c task.Content,
) (_ task.Content, lacks []string, err error) {
	edits, err := r.Edits(ctx, c.Base, c.Commit)
	if err != nil {
		return c, nil, err
	}
	strays, err := r.Strays(ctx, c.Base, c.Commit, edits)
	strays = slices.DeleteFunc(strays, func(s changeset.Stray) bool { return s.Reason == changeset.HasMarkers })
	if lacks = slices.Clone(c.InSubmodules); err != nil || len(strays) == 0 {
		return c, lacks, err
	}
	for _, s := range strays {
		lacks = append(lacks, s.Path)
	}
	tree, err := r.Without(
		ctx,
		c.Commit,
		slices.DeleteFunc(edits, func(e Edit) bool { return !changeset.Covers(strays, e.path) }),
	)
	if err != nil {
		return c, nil, err
	}
	c.Commit, err = r.commit(ctx, false, tree, workMessage(t), c.Base)
	return c, lacks, err
}
