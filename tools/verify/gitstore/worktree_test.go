//go:build !windows

package gitstore_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/tools/verify/gitstore"
)

// inWorktree returns a work as release 0.1.0 left it: in a worktree, where a script has run.
func (r *rig) inWorktree(id, script string) gitstore.Work {
	work := r.work(id)
	r.sh("git worktree add -q -b " + string(work.Branch()) + " " + work.Folder() + " main")
	r.shIn(work.Folder(), script)
	return work
}

func TestWorktreeBecomesACloneWithAllItsFiles(t *testing.T) {
	const removeSecret = "git rm -q secret; git commit -q --amend -m Clean"
	for name, c := range map[string]struct{ worker, person, afterwards, want string }{
		"committed, staged, forced and untracked": {
			worker: `touch committed; git add .; git commit -qm Some
				touch staged tests/built; git add -f staged tests/built; touch untracked built`,
			want: "committed staged tests/built untracked",
		},
		"on a commit that the person has amended": {worker: "touch b.txt", person: removeSecret, want: "b.txt"},
		"in the middle of a conflict": {
			worker:     "echo worker > a.txt; git commit -qam Mine",
			person:     "echo owner > a.txt; touch new; git add .; git commit -qm Owner",
			afterwards: "! git merge main",
			want:       "a.txt",
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.commit("echo key > secret; touch kept")
			work := r.inWorktree("w1", c.worker)
			r.sh(c.person)
			r.shIn(work.Folder(), c.afterwards)
			r.tip()

			whole, err := work.OpenFolder(t.Context())
			r.must(err)
			r.same("whether the folder is whole", whole, true)
			r.same("the change", r.paths(r.capture(work, "test -d .git")), strings.Fields(c.want))
			r.same("the person's worktrees", r.sh("git worktree list | wc -l"), "1")
		})
	}
}

func TestWorktreeWhoseConversionFailedLosesNoForcedFile(t *testing.T) {
	r := newRig(t)
	work := r.inWorktree("w1", "touch built; git add -f built")
	r.tip()
	obstacle := filepath.Join(r.storeDir(), "tasks", "w1", "forced")
	r.must(os.MkdirAll(filepath.Join(obstacle, "not empty"), 0o700))
	if _, err := work.OpenFolder(t.Context()); err == nil {
		t.Fatal("a list that could not be written was no error")
	}

	r.must(os.RemoveAll(obstacle))
	_, err := work.OpenFolder(t.Context())
	r.must(err)
	r.same("the change", r.paths(r.capture(work, "true")), []string{"built"})
}
