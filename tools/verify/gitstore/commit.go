package gitstore

import (
	"context"
	"strings"
)

// The identity of commits that stay with us, and of all others where the person's git has none.
const (
	ownName    = "FleetMind"
	ownAddress = "fleetmind@localhost"
)

// The trailers by which a work's commits are found again, even after a rebase. The work's id follows each.
const (
	// LandedTrailer must start a line in the message of the commit that lands a work.
	LandedTrailer = trailerPrefix + "Task: "
	// WorkTrailer must start a line in [Work.Message].
	WorkTrailer = trailerPrefix + "Work: "

	trailerPrefix = "FleetMind-"
)

// draft is a commit that is yet to be made.
type draft struct {
	tree    Tree
	parents []Commit
	message string
	sign    bool
}

func (c command) commitTree(ctx context.Context, d draft) (Commit, error) {
	args := []string{"commit-tree", "--no-gpg-sign", string(d.tree)}
	if d.sign {
		args = []string{"commit-tree", "--gpg-sign", string(d.tree)}
	}
	for _, parent := range d.parents {
		args = append(args, "-p", string(parent))
	}
	message := strings.ReplaceAll(d.message, "\x00", "") + "\n"
	id, err := c.withInput(message).run(ctx, args...)
	if err != nil {
		return "", err
	}
	return Commit(id), nil
}

// internalCommit makes a commit that never leaves the store.
func (s Store) internalCommit(ctx context.Context, tree Tree, parents ...Commit) (Commit, error) {
	git := s.git().withConfig("user.name="+ownName, "user.email="+ownAddress)
	return git.commitTree(ctx, draft{tree: tree, parents: parents, message: ownName})
}

// commit makes an unsigned commit in the store, under the identity that the person's repository has.
func (s Store) commit(ctx context.Context, tree Tree, message string, parents ...Commit) (Commit, error) {
	git, err := s.asPerson(ctx)
	if err != nil {
		return "", err
	}
	return git.commitTree(ctx, draft{tree: tree, parents: parents, message: message})
}

// publicCommit is like commit, and signs the commit, and signs it off, if the person's repository asks for that.
func (s Store) publicCommit(ctx context.Context, tree Tree, message string, parents ...Commit) (Commit, error) {
	git, err := s.asPerson(ctx)
	if err != nil {
		return "", err
	}
	message, err = s.withSignOff(ctx, git, message, parents[0])
	if err != nil {
		return "", err
	}
	asked, _ := git.run(ctx, "config", "--type=bool", "commit.gpgSign") // It fails if the key is not set.
	sign := asked == "true"
	commit, err := git.commitTree(ctx, draft{tree: tree, parents: parents, message: message, sign: sign})
	if err != nil && sign {
		const reason = "%s asks for signed commits, and the gateway cannot sign one. " +
			"Let it use the key without a prompt, as through an agent."
		return "", Troubled(CannotSign, err.Error(), reason, s.Repo.Dir)
	}
	return commit, err
}

// asPerson runs git with the config of the person's repository, and the objects of the store.
func (s Store) asPerson(ctx context.Context) (command, error) {
	theirs, err := s.Repo.git().readConfig(ctx)
	if err != nil {
		return command{}, err
	}
	git := s.Repo.git().withEnv("GIT_OBJECT_DIRECTORY=" + s.Objects())
	if theirs.get("user.name") == "" {
		git = git.withConfig("user.name=" + ownName)
	}
	if theirs.get("user.email") == "" {
		git = git.withConfig("user.email=" + ownAddress)
	}
	return git, nil
}

// Throwaway makes a commit of a tree on a parent, so that the tree can be copied and checked.
// The store keeps the latest such commit of each id.
func (s Store) Throwaway(ctx context.Context, id string, tree Tree, parent Commit, subject string) (Commit, error) {
	if err := s.openID(id); err != nil {
		return "", err
	}
	commit, err := s.commit(ctx, tree, subject, parent)
	if err != nil {
		return "", err
	}
	return commit, s.setWorkRefs(ctx, id, refUpdates{checkedRef: commit})
}
