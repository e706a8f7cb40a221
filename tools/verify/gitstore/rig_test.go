//go:build !windows

package gitstore_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/clawcrew/clawcrew/tools/verify/gitstore"
)

func TestMain(m *testing.M) {
	// The machine's own git config must not decide a test.
	os.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	os.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	os.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	if request := os.Getenv(landerVariable); request != "" {
		landAndExit(request)
	}
	os.Exit(m.Run())
}

// rig is a person's repository with one commit on main, and our store for it.
//
// Scripts run in the repository. Beside it, in "..", is room for other repositories, and our home folder "../home".
type rig struct {
	*testing.T
	root, dir string
	line      gitstore.Line
}

const firstCommit = `
	git init -q -b main
	echo one > a.txt
	echo built > .gitignore
	mkdir tests
	echo 1 > tests/data
	git add .
	git commit -qm Start`

// newRig makes a test parallel, and gives it a rig.
func newRig(t *testing.T) *rig {
	t.Parallel()
	return newSerialRig(t)
}

// newSerialRig is for a test that changes the environment.
func newSerialRig(t *testing.T) *rig {
	r := &rig{T: t, root: t.TempDir()}
	r.dir = r.path("café shop")
	store := gitstore.Store{Home: r.path("home"), Project: "demo", Repo: gitstore.Repository{Dir: r.dir}}
	r.line = gitstore.Line{Store: store, Branch: "main"}
	r.must(os.Mkdir(r.dir, 0o700))
	r.sh(firstCommit)
	return r
}

func (r *rig) path(name string) string { return filepath.Join(r.root, name) }

func (r *rig) store() gitstore.Store { return r.line.Store }

func (r *rig) storeDir() string { return filepath.Dir(r.store().Objects()) }

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) same(what string, got, want any) {
	r.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		r.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// troubled checks that an error is a Trouble of a kind, which says some words.
func (r *rig) troubled(err error, kind gitstore.TroubleKind, words string) {
	r.Helper()
	trouble, ok := errors.AsType[*gitstore.Trouble](err)
	if !ok || trouble.Kind != kind || !strings.Contains(trouble.Error(), words) {
		r.Fatalf("got %#v, and want the trouble %q, saying %q", err, kind, words)
	}
}

// shIn runs a script in a folder, as the repository's owner, and returns what it prints.
func (r *rig) shIn(dir, script string) string {
	r.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "GIT_AUTHOR_NAME=Owner", "GIT_AUTHOR_EMAIL=owner@localhost")
	cmd.Env = append(cmd.Env, "GIT_COMMITTER_NAME=Owner", "GIT_COMMITTER_EMAIL=owner@localhost")
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.Fatalf("%s: %v: %s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

// sh runs a script in the person's repository.
func (r *rig) sh(script string) string {
	r.Helper()
	return r.shIn(r.dir, script)
}

// commit has the person run a script and commit all, and returns the new tip.
func (r *rig) commit(script string) gitstore.Commit {
	r.Helper()
	r.sh(script + "\ngit add -A; git commit -qm Mine")
	return r.tip()
}

// addRemote gives the repository a bare origin, at ../origin.git, whose branches count from then on.
func (r *rig) addRemote() {
	r.sh(`git clone -q --bare . ../origin.git; git remote add origin "$PWD/../origin.git"`)
	r.line.Store.Repo.Remote = "origin"
}

func (r *rig) addSubmodule() {
	r.sh(`git init -q ../lib; (cd ../lib; echo part > part; git add .; git commit -qm Part)
		git -c protocol.file.allow=always submodule add -q ../lib lib; git commit -qm 'Add lib'`)
}

func (r *rig) tip() gitstore.Commit {
	r.Helper()
	tip, err := r.line.Tip(r.Context())
	r.must(err)
	return tip
}

func (r *rig) work(id string) gitstore.Work {
	message := "Work on task " + id + ": Test\n\n" + gitstore.WorkTrailer + id
	return gitstore.Work{Line: r.line, ID: id, Message: message}
}

// start returns a work with a new folder on the tip.
func (r *rig) start(id string) gitstore.Work {
	r.Helper()
	work := r.work(id)
	tip := r.tip()
	r.must(work.MakeFolder(r.Context(), gitstore.Change{Base: tip, Commit: tip}, nil))
	return work
}

// capture runs a script in a work's folder, and captures the change.
func (r *rig) capture(work gitstore.Work, script string) gitstore.Change {
	r.Helper()
	r.shIn(work.Folder(), script)
	change, err := work.Capture(r.Context())
	r.must(err)
	return change
}

// paths lists the files that a change changes.
func (r *rig) paths(change gitstore.Change) []string {
	r.Helper()
	edits, err := r.store().Edits(r.Context(), change.Base.Tree(), change.Commit.Tree())
	r.must(err)
	var paths []string
	for _, edit := range edits {
		paths = append(paths, edit.Path)
	}
	return paths
}

// prepare merges a change onto the tip, and makes its landing commit.
func (r *rig) prepare(work gitstore.Work, change gitstore.Change) (gitstore.Move, error) {
	r.Helper()
	tip := r.tip()
	tree, conflicts, err := r.store().Merge(r.Context(), change.Base, change.Commit, tip)
	r.must(err)
	r.same("conflicts", conflicts, []string(nil))
	landing := gitstore.Landing{Tree: tree, Onto: tip, Message: "Land\n\n" + gitstore.LandedTrailer + work.ID}
	commit, err := work.LandingCommit(r.Context(), landing)
	return gitstore.Move{From: tip, To: commit}, err
}

func (r *rig) tryToLand(work gitstore.Work, change gitstore.Change) (gitstore.Commit, error) {
	r.Helper()
	move, err := r.prepare(work, change)
	if err != nil {
		return "", err
	}
	return move.To, work.Land(r.Context(), move, change)
}

func (r *rig) land(work gitstore.Work, change gitstore.Change) gitstore.Commit {
	r.Helper()
	landed, err := r.tryToLand(work, change)
	r.must(err)
	return landed
}

// putAway saves an ended work, and removes its folder or sets it aside.
func (r *rig) putAway(work gitstore.Work, ending gitstore.Ending) gitstore.Saved {
	r.Helper()
	saved, err := work.Save(r.Context(), ending)
	r.must(err)
	r.must(work.RemoveFolder(r.Context(), len(saved.OnlyInFolder) > 0))
	return saved
}

// finish takes a script's change from a new folder to the branch, and puts its work away.
func (r *rig) finish(id, script string) gitstore.Commit {
	r.Helper()
	work := r.start(id)
	change := r.capture(work, script)
	_, err := work.Share(r.Context(), change, r.tip())
	r.must(err)
	landed := r.land(work, change)
	r.putAway(work, gitstore.Ending{Captured: &change, Landed: landed})
	return landed
}

// filesOf lists the files that a commit in the person's repository changes.
func (r *rig) filesOf(commit gitstore.Commit) []string {
	r.Helper()
	return strings.Fields(r.sh("git show --format= --name-only --no-renames " + string(commit)))
}

// pathWithHook returns a PATH on which git first runs a script, if its arguments match a shell pattern.
// In the script, $ROOT is the rig's folder, and $GIT is the real git.
func (r *rig) pathWithHook(pattern, script string) string {
	git, err := exec.LookPath("git")
	r.must(err)
	const wrapper = "#!/bin/sh\nROOT='%s' GIT='%s'\ncase \"$*\" in %s)\n%s\nesac\nexec \"$GIT\" \"$@\"\n"
	dir := r.TempDir()
	// A shell writes the file, since a fork of this process could hold it open and make it unrunnable.
	write := exec.Command("sh", "-c", "cat > git; chmod +x git")
	write.Dir = dir
	write.Stdin = strings.NewReader(fmt.Sprintf(wrapper, r.root, git, pattern, script))
	r.must(write.Run())
	return dir + string(os.PathListSeparator) + os.Getenv("PATH")
}
