package gitstore

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
)

// Range is a change in a person's repository: what Head has done since MergeBase, which is meant for Base.
type Range struct {
	Base, Head Revision
	MergeBase  Commit
	// WorkingTree says that the change also has the uncommitted files on top of Head.
	WorkingTree bool
}

// Revision is a commit, with the name that the person knows it by.
type Revision struct {
	Name   string
	Commit Commit
}

// ResolveRange reads a range as `git diff` would. BASE..HEAD and BASE...HEAD are the same, and a side that is
// left out is HEAD. BASE alone is the working tree against BASE, and "" is that against the default branch.
func (l Location) ResolveRange(ctx context.Context, written string) (r Range, err error) {
	defer explain(&err, "read the range %q", written)
	base, head, hasBoth := strings.Cut(written, "...")
	if !hasBoth {
		base, head, hasBoth = strings.Cut(written, "..")
	}
	r.WorkingTree = !hasBoth
	if r.WorkingTree && !l.HasFiles {
		return Range{}, badRange("%s has no working tree; name a range, as in main..topic.", l.Dir)
	}
	r.Head, err = l.revision(ctx, cmp.Or(head, "HEAD"))
	if err != nil {
		return Range{}, err
	}
	if written == "" {
		base, err = l.defaultBranch(ctx)
		if err != nil {
			return Range{}, err
		}
	}
	r.Base, err = l.revision(ctx, cmp.Or(base, "HEAD"))
	if err != nil {
		return Range{}, err
	}
	if written == "" {
		r.Base.Name = shortRef(base)
	}
	r.MergeBase, err = l.mergeBase(ctx, r)
	return r, err
}

func badRange(format string, args ...any) error { return Troubled(BadRange, "", format, args...) }

func shortRef(ref string) string {
	if branch, isLocal := strings.CutPrefix(ref, "refs/heads/"); isLocal {
		return branch
	}
	return strings.TrimPrefix(ref, "refs/remotes/")
}

func (l Location) isShallow(ctx context.Context) bool {
	shallow, _ := l.reader().run(ctx, "rev-parse", "--is-shallow-repository") // It only chooses the advice.
	return shallow == "true"
}

const deepenAdvice = "This clone is shallow: fetch the rest with `git fetch --unshallow`, " +
	"or in GitHub Actions with `fetch-depth: 0`."

// revision finds the commit that a name stands for.
func (l Location) revision(ctx context.Context, name string) (Revision, error) {
	commit, err := l.peel(ctx, name)
	_, refused := errors.AsType[*failure](err) // Git does not answer a plain no to the likes of @{upstream}.
	switch {
	case err != nil && !refused:
		return Revision{}, err
	case commit != "":
		return Revision{Name: name, Commit: commit}, nil
	case name == "HEAD":
		return Revision{}, badRange("The branch that is checked out in %s has no commit yet; make one first.", l.Dir)
	case l.isShallow(ctx):
		return Revision{}, badRange("%q names no commit in %s. %s", name, l.Dir, deepenAdvice)
	}
	return Revision{}, badRange("%q names no commit in %s.", name, l.Dir)
}

// peel returns "" unless a name leads to a commit. It takes two steps, since a name such as :/words has no end.
func (l Location) peel(ctx context.Context, name string) (Commit, error) {
	object, err := l.reader().resolve(ctx, name)
	isExclusion := strings.HasPrefix(string(object), "^")
	if err != nil || object == "" || isExclusion {
		return "", err
	}
	return l.reader().resolve(ctx, string(object)+"^{commit}")
}

func (l Location) mergeBase(ctx context.Context, r Range) (Commit, error) {
	base, head := r.Base, r.Head
	args := []string{"merge-base", string(base.Commit), string(head.Commit)}
	if r.WorkingTree { // During a merge, the working tree descends from both sides.
		merging, err := l.reader().resolve(ctx, "MERGE_HEAD")
		if err != nil {
			return "", err
		}
		if merging != "" {
			args = append(args, string(merging))
		}
	}
	found, err := l.reader().run(ctx, args...)
	switch {
	case !answeredNo(err):
		return Commit(found), err
	case l.isShallow(ctx):
		return "", badRange("%s and %s have no commit in common here. %s", base.Name, head.Name, deepenAdvice)
	}
	return "", badRange("%s and %s have no history in common, so there is no change to judge.", base.Name, head.Name)
}

const originRefs = "refs/remotes/origin/"

// defaultBranch returns the ref of the branch that changes are usually meant for.
func (l Location) defaultBranch(ctx context.Context) (string, error) {
	git := l.reader()
	listed, err := git.run(ctx, "for-each-ref", "--format=%(refname)", "refs/heads", originRefs)
	if err != nil {
		return "", err
	}
	refs := strings.Split(listed, "\n")
	ofOrigin, _ := git.run(ctx, "symbolic-ref", "--quiet", originRefs+"HEAD") // Only a clone has one.
	configured, _ := git.run(ctx, "config", "init.defaultBranch")             // It fails if the key is not set.
	for _, name := range []string{strings.TrimPrefix(ofOrigin, originRefs), "main", "master", configured, "trunk"} {
		local, remote := Branch(name).ref(), originRefs+name
		hasLocal, hasRemote := slices.Contains(refs, local), slices.Contains(refs, remote)
		switch {
		case hasLocal && hasRemote:
			return l.laterOf(ctx, local, remote)
		case hasLocal:
			return local, nil
		case hasRemote:
			return remote, nil
		}
	}
	if len(refs) == 1 && refs[0] != "" {
		return refs[0], nil
	}
	return "", badRange("%s has no default branch, such as main; name the base, as in `verify develop`.", l.Dir)
}

// laterOf returns the local branch, unless that is merely behind the remote's.
// Against a stale branch, other people's commits would count as part of the change.
func (l Location) laterOf(ctx context.Context, local, remote string) (string, error) {
	counts, err := l.reader().run(ctx, "rev-list", "--left-right", "--count", local+"..."+remote, "--")
	if err != nil {
		return "", err
	}
	ahead, behind, _ := strings.Cut(counts, "\t")
	if ahead == "0" && behind != "0" {
		return remote, nil
	}
	return local, nil
}

// BranchOf returns the branch that a revision names, without any remote before it, or "" if it names none.
func (l Location) BranchOf(ctx context.Context, r Revision) Branch {
	// A name that git cannot expand is no branch's.
	ref, _ := l.reader().run(ctx, "rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", r.Name)
	if name, isLocal := strings.CutPrefix(ref, "refs/heads/"); isLocal {
		return Branch(name)
	}
	if rest, isRemote := strings.CutPrefix(ref, "refs/remotes/"); isRemote {
		_, name, _ := strings.Cut(rest, "/")
		return Branch(name)
	}
	return ""
}
