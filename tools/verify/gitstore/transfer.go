package gitstore

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
)

// The refspecs that bring tags into the store.
const (
	personTags = "+refs/tags/*:refs/tags/*"
	remoteTags = "+refs/tags/*:refs/remote-tags/*"
)

// exactFetch leaves the refspecs to say all that a fetch writes.
var exactFetch = []string{"fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--recurse-submodules=no"}

// refspec says to fetch a ref or a commit into a ref of the store, whatever that holds.
func refspec(from, to string) string { return "+" + from + ":" + to }

// fetch brings refs or commits from a repository into the store, with all their history that it has.
// The caller has the fetch lock, as for every function here that fetches.
func (c command) fetch(ctx context.Context, from string, refspecs ...string) error {
	return c.fetchWith(ctx, nil, from, refspecs)
}

func (c command) fetchWith(ctx context.Context, options []string, from string, refspecs []string) error {
	args := slices.Concat(exactFetch, options, []string{"--prune", "--update-shallow", "--", from}, refspecs)
	return c.withConfig("protocol.version=2", "fetch.pruneTags=false").do(ctx, args...)
}

// noSuchRef reports whether a fetch failed because the other side lacks the ref.
// Git has no exit status for that, only its message, which we run it in the C locale to read.
func noSuchRef(err error) bool {
	failed, ok := errors.AsType[*failure](err)
	return ok && strings.Contains(failed.output, "couldn't find remote ref")
}

// fetchFromFolder fetches from a repository of the person's, and does not make a partial clone fill itself in.
func (s Store) fetchFromFolder(ctx context.Context, dir string, refspecs ...string) error {
	git := s.git().withEnv("GIT_NO_LAZY_FETCH=1").withConfig("protocol.file.allow=always", "fetch.fsckObjects=false")
	return git.fetchWith(ctx, []string{plainUploadPack}, dir, refspecs)
}

// fetchFromRemote fetches from a remote of the person's repository, with their credentials.
func (s Store) fetchFromRemote(ctx context.Context, remote string, refspecs ...string) error {
	git, err := s.online(ctx)
	if err != nil {
		return err
	}
	return git.fetch(ctx, remote, refspecs...)
}

var promisorKey = regexp.MustCompile(`^remote\.(.+)\.promisor$`)

// fetchFromPerson fetches some refspecs and the tags from the person's repository.
// It gets what a partial clone lacks from where that clone would.
func (s Store) fetchFromPerson(ctx context.Context, wanted ...string) error {
	refspecs := append(slices.Clone(wanted), personTags)
	err := s.fetchFromFolder(ctx, s.Repo.Dir, refspecs...)
	if err == nil || noSuchRef(err) {
		return err
	}
	own, _ := s.repoConfig(ctx) // If that fails too, the fetch's own error says more.
	for _, promisor := range own.matching(promisorKey) {
		remote := promisorKey.FindStringSubmatch(promisor.key)[1]
		if err := s.fetchFromRemote(ctx, remote, "+refs/heads/*:refs/upstream/*", remoteTags); err != nil {
			const reason = "%s is a partial clone, and the files that it lacks cannot be fetched from its remote %s. " +
				"Check that remote, and the gateway's credentials."
			return Troubled(PartialClone, err.Error(), reason, s.Repo.Dir, remote)
		}
		err = s.fetchFromFolder(ctx, s.Repo.Dir, refspecs...)
	}
	return err
}

// deliver gives the person's repository the objects of a commit, and changes no ref there.
func (s Store) deliver(ctx context.Context, commit Commit) error {
	git := s.Repo.git().withConfig("protocol.version=2", "protocol.file.allow=always", "fetch.prune=false")
	args := slices.Concat(exactFetch, []string{plainUploadPack, "--", s.path(), string(commit)})
	if err := git.do(ctx, args...); err != nil {
		return err
	}
	return s.giveLargeFiles(ctx, commit)
}

// push moves a branch of the remote only if it is still at from, or is not there if from is "". A plain
// push would also go through after someone had moved the branch back, and so restore what they had removed.
// If to is "", it deletes the branch.
func (s Store) push(ctx context.Context, branch Branch, from, to Commit) error {
	git, err := s.online(ctx)
	if err != nil {
		return err
	}
	if to != "" {
		if err := s.pushLargeFiles(ctx, git, to); err != nil {
			return err
		}
	}
	lease := "--force-with-lease=" + branch.ref() + ":" + string(from)
	update := string(to) + ":" + branch.ref()
	args := []string{"push", "--quiet", "--no-follow-tags", "--recurse-submodules=no", lease}
	return git.do(ctx, append(args, "--", s.Repo.Remote, update)...)
}
