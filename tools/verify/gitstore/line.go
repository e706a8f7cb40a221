package gitstore

import (
	"cmp"
	"context"
	"strings"
)

// followedRef is where the store has the branch that TipOf last fetched.
const followedRef = "refs/followed"

// Line is a branch that work lands on. If the repository has a Remote, it is the remote's branch.
type Line struct {
	Store  Store
	Branch Branch
	// Start is set for a side line, whose Branch is made in the remote by its first landing.
	// Until then, the line stands where the branch Start does.
	Start Branch
}

func (l Line) repo() Repository { return l.Store.Repo }

func (l Line) hasRemote() bool { return l.repo().Remote != "" }

// Tip brings the branch and the tags into the store, and returns the commit that the branch is at.
// It makes the store if there is none, so call it before anything else that uses the store.
func (l Line) Tip(ctx context.Context) (tip Commit, err error) {
	if l.Start != "" {
		return l.sideTip(ctx)
	}
	defer explain(&err, "fetch the branch %s", l.Branch)
	unlock := l.Store.lock(fetchLock)
	defer unlock()
	if err := l.Store.create(ctx); err != nil {
		return "", err
	}
	if l.hasRemote() {
		err = l.fetchRemoteTip(ctx)
	} else {
		err = l.fetchLocalTip(ctx)
	}
	if err != nil {
		return "", l.whyNoTip(ctx, err)
	}
	return l.Store.git().commitAt(ctx, tipRef)
}

func (l Line) fetchLocalTip(ctx context.Context) error {
	wanted := refspec(l.Branch.ref(), tipRef)
	err := l.Store.fetchFromPerson(ctx, wanted)
	if err == nil || noSuchRef(err) {
		return err
	}
	if unusable := l.repo().Usable(ctx); unusable != nil {
		return err
	}
	return l.Store.fetchFromPerson(ctx, wanted) // The repository may have been mended just now.
}

func (l Line) fetchRemoteTip(ctx context.Context) error {
	wanted := refspec(l.Branch.ref(), tipRef)
	l.seedFromPerson(ctx, wanted)
	if err := l.Store.fetchFromRemote(ctx, l.repo().Remote, wanted, remoteTags); err != nil {
		return err
	}
	_ = l.Store.fetchFromFolder(ctx, l.repo().Dir, personTags) // The remote's tags will do.
	return nil
}

// seedFromPerson fills a new store from the person's repository, so that what they have need not be downloaded.
// A partial or shallow clone cannot give it, and then the remote does.
func (l Line) seedFromPerson(ctx context.Context, wanted string) {
	known, _ := l.Store.git().resolve(ctx, tipRef)
	if known != "" {
		return
	}
	shallow, _ := l.repo().git().run(ctx, "rev-parse", "--is-shallow-repository")
	if shallow == "false" {
		_ = l.Store.fetchFromFolder(ctx, l.repo().Dir, wanted)
	}
}

// TipOf fetches another branch of the same repository, and returns its commit. Call Tip before it.
func (l Line) TipOf(ctx context.Context, branch Branch) (tip Commit, err error) {
	defer explain(&err, "fetch the branch %s", branch)
	unlock := l.Store.lock(fetchLock)
	defer unlock()
	wanted := refspec(branch.ref(), followedRef)
	if l.hasRemote() {
		err = l.Store.fetchFromRemote(ctx, l.repo().Remote, wanted)
	} else {
		err = l.Store.fetchFromPerson(ctx, wanted)
	}
	if err != nil {
		other := Line{Store: l.Store, Branch: branch}
		return "", other.whyNoTip(ctx, err)
	}
	return l.Store.git().commitAt(ctx, followedRef)
}

// Peek returns the commit that the branch is at. Unlike Tip, it writes nothing and needs no store.
func (l Line) Peek(ctx context.Context) (tip Commit, err error) {
	defer explain(&err, "look at the branch %s", l.Branch)
	where := cmp.Or(l.repo().Remote, l.repo().Dir)
	found, err := l.repo().git().listBranches(ctx, where, l.Branch)
	if err != nil {
		return "", l.whyNoTip(ctx, err)
	}
	if found[l.Branch] == "" {
		return "", l.noBranch()
	}
	return found[l.Branch], nil
}

// listBranches returns where some branches are in a repository, which is given by its path or as a remote.
func (c command) listBranches(ctx context.Context, where string, branches ...Branch) (map[Branch]Commit, error) {
	args := []string{"ls-remote", "--heads", "--", where}
	for _, branch := range branches {
		args = append(args, branch.ref())
	}
	out, err := c.run(ctx, args...)
	if err != nil {
		return nil, err
	}
	found := map[Branch]Commit{}
	for line := range strings.Lines(out) {
		commit, name, _ := strings.Cut(strings.TrimSpace(line), "\trefs/heads/")
		found[Branch(name)] = Commit(commit)
	}
	return found, nil
}

// whyNoTip turns a failure to get the branch into a Trouble, where a person can mend it.
func (l Line) whyNoTip(ctx context.Context, err error) error {
	repo := l.repo()
	if unusable := repo.Usable(ctx); unusable != nil {
		return unusable
	}
	if noSuchRef(err) {
		return l.noBranch()
	}
	if l.hasRemote() {
		const reason = "The remote %s of %s cannot be reached; check it, and the gateway's credentials."
		return Troubled(NoRemote, err.Error(), reason, repo.Remote, repo.Dir)
	}
	return err
}

func (l Line) noBranch() error {
	where := l.repo().Dir
	if l.hasRemote() {
		where = "The remote " + l.repo().Remote + " of " + where
	}
	return Troubled(NoBranch, "", "%s has no branch %s; make it, or mend the project's branch.", where, l.Branch)
}
