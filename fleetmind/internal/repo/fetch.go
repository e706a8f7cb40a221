package repo

import (
	"cmp"
	"context"
	"regexp"
	"strings"
)

const tipRef = "refs/tip"

// fetchOptions leave the refspecs to say all that a fetch writes.
var fetchOptions = []string{"fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--recurse-submodules=no"}

// fetch brings refs or commits from a repository into the store, with all their history that it has.
func fetch(ctx context.Context, store command, from string, refspecs ...string) error {
	return store.withConfig(setting{"protocol.version", "2"}, setting{"fetch.pruneTags", "false"}).
		do(ctx, append(append(fetchOptions[:len(fetchOptions):len(fetchOptions)], "--prune", "--update-shallow", "--", from), refspecs...)...)
}

// fetchLocal fetches from a folder of the person's, and does not make a partial clone there fill itself in.
func (r Repo) fetchLocal(ctx context.Context, dir string, refspecs ...string) error {
	store := r.store().
		withEnv("GIT_NO_LAZY_FETCH=1").
		withConfig(setting{"protocol.file.allow", "always"}, setting{"fetch.fsckObjects", "false"})
	return fetch(ctx, store, dir, refspecs...)
}

func noSuchRef(err error) bool {
	return err != nil && strings.Contains(err.Error(), "couldn't find remote ref")
}

func (r Repo) branchRef() string { return "refs/heads/" + r.Branch }

// Tip brings the branch and the tags into the store, and returns the commit that the branch is at. With a remote, it asks the remote.
func (r Repo) Tip(ctx context.Context) (string, error) {
	if r.Start != "" {
		return r.planTip(ctx)
	}
	defer r.lock("fetch")()
	if err := r.openStore(ctx); err != nil {
		return "", err
	}
	branch, update := "+"+r.branchRef()+":"+tipRef, r.fetchFromPerson
	if r.Remote != "" {
		update = r.fetchFromRemote
	}
	err := update(ctx, branch)
	if err != nil && !noSuchRef(err) && r.Remote == "" && r.Usable(ctx) == nil { // It may have been mended just now.
		err = update(ctx, branch)
	}
	if err != nil {
		return "", r.whyNoTip(ctx, err)
	}
	return r.store().run(ctx, "rev-parse", "--verify", tipRef+"^{commit}")
}

const localTags = "+refs/tags/*:refs/tags/*"

var promisorKey = regexp.MustCompile(`^remote\..+\.promisor$`)

// fetchFromPerson gets what a partial clone lacks from where that clone would.
func (r Repo) fetchFromPerson(ctx context.Context, branch string) error {
	err := r.fetchLocal(ctx, r.Dir, branch, localTags)
	if err == nil || noSuchRef(err) {
		return err
	}
	own, _ := r.ownConfig(ctx) // The fetch's own error says more.
	for _, promisor := range own.matching(promisorKey) {
		remote := strings.TrimSuffix(strings.TrimPrefix(promisor.key, "remote."), ".promisor")
		store, failed := r.online(ctx)
		if failed = cmp.Or(
			failed,
			fetch(ctx, store, remote, "+refs/heads/*:refs/upstream/*", "+refs/tags/*:refs/remote-tags/*"),
		); failed != nil {
			return Troubled(
				"partial clone",
				failed.Error(),
				"%s is a partial clone, and the files that it lacks cannot be fetched from its remote %s. "+
					"Check that remote, and the gateway's credentials.",
				r.Dir,
				remote,
			)
		}
		err = r.fetchLocal(ctx, r.Dir, branch, localTags)
	}
	return err
}

func (r Repo) fetchRemote(ctx context.Context, refspecs ...string) error {
	store, err := r.online(ctx)
	if err != nil {
		return err
	}
	return fetch(ctx, store, r.Remote, refspecs...)
}

func (r Repo) fetchFromRemote(ctx context.Context, branch string) error {
	// What the person has need not be downloaded. A partial or shallow clone cannot give it, and then the remote does.
	if known, _ := r.store().resolve(ctx, tipRef); known == "" {
		if shallow, _ := r.theirs().run(ctx, "rev-parse", "--is-shallow-repository"); shallow == "false" {
			_ = r.fetchLocal(ctx, r.Dir, branch)
		}
	}
	if err := r.fetchRemote(ctx, branch, "+refs/tags/*:refs/remote-tags/*"); err != nil {
		return err
	}
	_ = r.fetchLocal(ctx, r.Dir, localTags) // The remote's tags will do.
	return nil
}

// Peek is Tip for doctor: it writes nothing.
func (r Repo) Peek(ctx context.Context) (string, error) {
	out, err := r.theirs().run(ctx, "ls-remote", "--", cmp.Or(r.Remote, r.Dir), r.branchRef())
	for line := range strings.Lines(out + "\n") {
		if tip, found := strings.CutSuffix(line, "\t"+r.branchRef()+"\n"); found {
			return tip, nil
		}
	}
	return "", r.whyNoTip(ctx, err)
}

// whyNoTip words a failure to get the branch. Without an error, there is no such branch.
func (r Repo) whyNoTip(ctx context.Context, err error) error {
	switch unusable, missing := r.Usable(ctx), err == nil || noSuchRef(err); {
	case unusable != nil:
		return unusable
	case missing && r.Remote != "":
		return Troubled(
			"no branch",
			"",
			"The remote %s of %s has no branch %s; make it, or mend the project's branch.",
			r.Remote,
			r.Dir,
			r.Branch,
		)
	case missing:
		return Troubled("no branch", "", "%s has no branch %s; make it, or mend the project's branch.", r.Dir, r.Branch)
	case r.Remote != "":
		return Troubled(
			"no remote",
			err.Error(),
			"The remote %s of %s cannot be reached; check it, and the gateway's credentials.",
			r.Remote,
			r.Dir,
		)
	}
	return err
}
