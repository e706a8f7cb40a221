package gitstore

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/clawcrew/clawcrew/core/changeset"
	"github.com/clawcrew/clawcrew/tools/verify/sandbox"
)

// Take brings a range into the store, and keeps its change until Release is called for an id. It makes the store
// if there is none, and writes nothing into the person's repository. No other process may be using the store.
func (s Store) Take(ctx context.Context, id string, r Range) (change Change, err error) {
	defer explain(&err, "read the change from %s", s.Repo.Dir)
	if err := s.fetchRange(ctx, r); err != nil {
		return Change{}, err
	}
	change = Change{Base: r.MergeBase, Commit: r.Head.Commit}
	if r.WorkingTree {
		change.Commit, change.InSubmodules, err = s.commitWorkingTree(ctx, r.Head.Commit)
		if err != nil {
			return Change{}, err
		}
	}
	deltas, err := s.git().deltas(ctx, change.Base.Tree(), change.Commit.Tree())
	if err != nil {
		return Change{}, err
	}
	for _, d := range deltas {
		if d.path == ".gitmodules" || d.was.mode == modeModule || d.now.mode == modeModule {
			change.InSubmodules = append(change.InSubmodules, d.path)
		}
	}
	change.InSubmodules = sortedSet(change.InSubmodules)
	return change, s.Keep(ctx, id, change.Commit, "")
}

func (s Store) fetchRange(ctx context.Context, r Range) error {
	unlock := s.lock(fetchLock)
	defer unlock()
	if err := s.createOrRenew(ctx, r.Head.Commit); err != nil {
		return err
	}
	return s.fetchFromPerson(ctx,
		refspec(string(r.Base.Commit), "refs/range/base"),
		refspec(string(r.Head.Commit), "refs/range/head"),
		refspec(string(r.MergeBase), "refs/range/merge-base"),
	)
}

// createOrRenew makes the store anew if the repository has another depth or another kind of id than it had.
// A fetch would mend neither.
func (s Store) createOrRenew(ctx context.Context, anyCommit Commit) error {
	common, err := s.Repo.commonDir(ctx)
	if err != nil {
		return err
	}
	made, err := s.Exists()
	if err != nil {
		return err
	}
	file := s.path("clawcrew-source")
	source := fmt.Sprintf("%d %x", len(anyCommit), sha256.Sum256([]byte(readText(common, "shallow"))))
	if made && readText(file) == source {
		return nil
	}
	if err := sandbox.RemoveAll(s.path()); err != nil {
		return err
	}
	if err := s.create(ctx); err != nil {
		return err
	}
	return writeFile(file, source+"\n")
}

// commitWorkingTree makes a commit on head of what `git add --all` would stage, less litter and the repositories
// that lie in the folder. It also returns the submodules that have uncommitted edits, which no commit can hold.
func (s Store) commitWorkingTree(ctx context.Context, head Commit) (commit Commit, dirty []string, err error) {
	index, err := s.copyPersonsIndex(ctx)
	if err != nil {
		return "", nil, err
	}
	defer index.remove()

	// What the person has staged is not in the store. An entry that is set again has no time, so git reads its file.
	staged, err := index.git.list(ctx, "diff-index", "--cached", "--raw", "-z", "--no-renames", string(head), "--")
	if err != nil {
		return "", nil, err
	}
	var lines []string
	for _, d := range parseDeltas(staged) {
		lines = append(lines, d.now.at(d.path))
	}
	if err := index.set(ctx, lines); err != nil {
		return "", nil, err
	}
	if err := index.git.do(ctx, "add", "--update", "--sparse"); err != nil {
		return "", nil, err
	}
	if err := index.addUntracked(ctx, s.Repo.Dir); err != nil {
		return "", nil, err
	}
	dirty, err = index.dirtySubmodules(ctx)
	if err != nil {
		return "", nil, err
	}
	tree, err := index.writeTree(ctx)
	if err != nil {
		return "", nil, err
	}
	commit, err = s.internalCommit(ctx, tree, head)
	return commit, dirty, err
}

// copyPersonsIndex returns a copy of the person's index, which knows what is sparse and what they have added by force.
// Its command has their config, and writes its objects and large files into the store.
func (s Store) copyPersonsIndex(ctx context.Context) (tempIndex, error) {
	git := s.Repo.reader()
	theirs, err := git.run(ctx, "rev-parse", "--path-format=absolute", "--git-path", "index")
	if err != nil {
		return tempIndex{}, err
	}
	dir, remove, err := s.scratch()
	if err != nil {
		return tempIndex{}, err
	}
	file := filepath.Join(dir, "index")
	if exists(theirs) { // A clone that was never checked out has none.
		if err := copyFile(theirs, file); err != nil {
			remove()
			return tempIndex{}, err
		}
	}
	git = git.withPersonsFilters().withEnv("GIT_INDEX_FILE="+file, "GIT_OBJECT_DIRECTORY="+s.Objects())
	git = git.withConfig("core.splitIndex=false", "core.safecrlf=false", "lfs.storage="+s.path("lfs"))
	return tempIndex{git: git, file: file, remove: remove}, nil
}

func (i tempIndex) addUntracked(ctx context.Context, folder string) error {
	files, err := i.git.list(ctx, "ls-files", "--others", "--exclude-standard", "-z")
	if err != nil {
		return err
	}
	var toAdd []string
	for _, file := range files {
		isRepository := strings.HasSuffix(file, "/")
		if !isRepository && !changeset.IsLitter(file, func() string { return readText(folder, file) }) {
			toAdd = append(toAdd, file)
		}
	}
	return i.git.withList(toAdd).do(ctx, "update-index", "--add", "--remove", "--replace", "-z", "--stdin")
}

func (i tempIndex) dirtySubmodules(ctx context.Context) (paths []string, err error) {
	fields, err := i.git.list(ctx, "diff-files", "--raw", "-z", "--ignore-submodules=untracked")
	if err != nil {
		return nil, err
	}
	for _, d := range parseDeltas(fields) {
		if d.was.mode == modeModule {
			paths = append(paths, d.path)
		}
	}
	return paths, nil
}
