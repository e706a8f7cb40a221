//go:build !windows

package gitstore_test

import (
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/clawcrew/clawcrew/tools/verify/gitstore"
)

func TestEditsSayWhatEachFileHasBecome(t *testing.T) {
	r := newRig(t)
	from := r.commit(`seq 3 > list; printf '\0long' > binary`).Tree()
	to := r.commit(`rm a.txt; echo 9 > list; printf '\0' > binary; ln -s list link`).Tree()
	edits, err := r.store().Edits(t.Context(), from, to)
	r.must(err)
	want := []gitstore.Edit{
		{Path: "a.txt", Removed: 1, Gone: true, Shorter: true},
		{Path: "binary", Shorter: true},
		{Path: "link", Added: 1, New: true, Link: true},
		{Path: "list", Added: 1, Removed: 3, Shorter: true},
	}
	if diff := cmp.Diff(want, edits, cmpopts.IgnoreUnexported(gitstore.Edit{})); diff != "" {
		t.Fatalf("the edits (-want +got):\n%s", diff)
	}

	links, err := r.store().Links(t.Context(), to)
	r.must(err)
	r.same("the links", links, []string{"link"})
	undone, err := r.store().Without(t.Context(), to, edits)
	r.must(err)
	left, err := r.store().Edits(t.Context(), from, undone)
	r.must(err)
	r.same("the edits that are left", len(left), 0)
}

func TestStraysAreFound(t *testing.T) {
	r := newRig(t)
	from := r.commit("git config filter.crypt.clean rev; echo '*.vault filter=crypt' > .gitattributes").Tree()
	change := r.capture(r.start("w1"), `echo KEY=1 > .env; echo plain | tee a.vault > b.txt
		ssh-keygen -q -t ed25519 -N '' -f deploy; rm deploy.pub
		truncate -s 51M data.bin
		mkdir -p node_modules/a; touch node_modules/a/1 node_modules/a/2
		printf '<<<<<<< HEAD\na\n=======\nb\n>>>>>>> topic\n' > merged.md`)
	edits, err := r.store().Edits(t.Context(), from, change.Tree)
	r.must(err)
	strays, err := r.store().Strays(t.Context(), from, change.Tree, edits)
	r.must(err)
	var got []string
	for _, stray := range strays {
		got = append(got, stray.Path+" "+stray.Reason)
	}
	r.same("the strays", got, []string{
		".env is a file of the kind that holds secrets",
		`a.vault has not been through the repository's own filter "crypt"`,
		"data.bin is over 50 MiB",
		"deploy holds a private key",
		"merged.md has the markers of a conflict",
		"node_modules/ holds installed packages",
	})
}

func TestThrowawayCommitIsCopiedBesideItsBranch(t *testing.T) {
	r := newRig(t)
	change := r.capture(r.start("w1"), "echo two > b.txt")
	commit, err := r.store().Throwaway(t.Context(), "w2", change.Tree, change.Base, "Try it")
	r.must(err)
	r.shIn(r.storeDir(), "git gc -q --prune=now")
	r.must(r.store().Copy(t.Context(), commit, "main", change.Base, r.path("copy")))
	const show = "git status --porcelain; git remote; git log -1 --format=%s; git diff --name-only origin/main"
	r.same("the copy", r.shIn(r.path("copy"), show), "Try it\nb.txt")
}

func TestInterdiffLeavesOutWhatOthersHaveLanded(t *testing.T) {
	r := newRig(t)
	work := r.start("w1")
	earlier := r.capture(work, "echo two > b.txt")
	_, err := work.CatchUp(t.Context(), r.commit("echo others > new"))
	r.must(err)
	later := r.capture(work, "echo three >> b.txt")
	whole, _ := r.store().FindPatch(t.Context(), later.Base, later.Tree)
	patch, _, err := r.store().Interdiff(t.Context(), earlier, whole)
	r.must(err)

	const firstLine = "diff --git a/b.txt b/b.txt\n"
	const rest = "index f719efd..1946f04 100644\n--- a/b.txt\n+++ b/b.txt\n@@ -1 +1,2 @@\n two\n+three\n"
	head, more, err := patch.Head(t.Context(), len(firstLine)+3)
	r.must(err)
	r.same("the start of the patch", head, firstLine)
	r.same("the size of the rest", more, len(rest))
}

func TestTreeIsReadAndSearchedWithoutTheCheckout(t *testing.T) {
	r := newRig(t)
	tree := r.commit(`mkdir lib; printf 'first\nneedle\n' > lib/b.txt; ln -s ../a.txt lib/link`).Tree()
	r.sh("echo secret > .env")
	for path, want := range map[string]gitstore.Excerpt{
		"lib":       {Text: "lib/b.txt\nlib/l", Cut: true},
		"lib/b.txt": {Text: "first\nneedle\n"},
		"lib/link":  {Text: "../a.txt"},
	} {
		got, err := r.store().Read(t.Context(), tree, path, 15)
		r.must(err)
		r.same(path, got, want)
	}
	for pattern, want := range map[string]string{"ne+dle": "lib/b.txt:2:needle\n", "secret": "", "--output=x": ""} {
		got, err := r.store().Search(t.Context(), tree, "", pattern, 1000)
		r.must(err)
		r.same(pattern, got.Text, want)
	}
	if _, err := r.store().Read(t.Context(), tree, ".env", 1000); !errors.Is(err, gitstore.ErrNoSuchPath) {
		t.Errorf("an untracked file gave %v", err)
	}
}
