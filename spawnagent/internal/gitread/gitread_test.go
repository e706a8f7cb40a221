package gitread

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// shell runs a script in a new folder, and returns the folder.
func shell(t *testing.T, script string) string {
	t.Helper()
	dir := t.TempDir()
	t.Setenv("HOME", t.TempDir())
	cmd := exec.Command(
		"sh",
		"-ec",
		`git config --global user.name Tester; git config --global user.email tester@example.invalid
		git config --global protocol.file.allow always
		git init -q -b main repo; cd repo; mkdir sub
		echo one > sub/é.txt; echo secret > top.txt; git add .; git commit -qm First
		echo two >> sub/é.txt; echo secret again >> top.txt; git commit -qam Second
		`+script,
	)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return dir
}

func run(t *testing.T, folder string, request Request) string {
	text, err := Run(t.Context(), folder, request)
	if err != nil {
		return "error: " + err.Error()
	}
	return text
}

func TestEachCommandShowsOnlyItsFolder(t *testing.T) {
	folder := filepath.Join(
		shell(t, "echo three >> sub/é.txt; echo secret >> top.txt; touch sub/new secret"),
		"repo",
		"sub",
	)
	for request, want := range map[Request]string{
		{Command: "diff"}:                                  "é.txt | 1 +",
		{Command: "diff", Ref: "HEAD~1"}:                   "+two\n+three",
		{Command: "diff", Ref: "HEAD~1...", Path: "é.txt"}: " one\n+two",
		{Command: "diff", Ref: "main..main"}:               "No changes.",
		{Command: "diff", Path: "*.txt"}:                   `there is no "*.txt"`,
		{Command: "log"}:                                   " Tester: Second\n",
		{Command: "log", Offset: 7}:                        "Lines in all: 2.",
		{Command: "show"}:                                  "    Second\n",
		{Command: "show", Ref: "HEAD^"}:                    "+one",
		{Command: "status"}:                                "## main\n M é.txt\n?? new",
		{Command: "blame", Path: "é.txt"}:                  "3) three",
		{Command: "blame", Path: "é.txt", Ref: "main~1"}:   "1) one",
	} {
		if got := run(
			t,
			folder,
			request,
		); !strings.Contains(got, want) || strings.Contains(got, "secret") || strings.Contains(got, "top.txt") ||
			strings.HasPrefix(got, "error") {
			t.Errorf("%+v gives\n%s\nwant %q", request, got, want)
		}
	}
}

func TestWhatCannotBeShownSaysWhy(t *testing.T) {
	dir := shell(t, `git tag blob HEAD:top.txt; git tag tree 'HEAD^{tree}'
		mkdir sub/d; echo tracked > sub/d/top.txt; git add .; git commit -qm Third; rm -r sub/d; ln -s .. sub/d
		cd ..; mkdir plain pointer linked; git init -q empty; echo "gitdir: ../repo/.git" > pointer/.git; ln -s ../repo/.git linked/.git
		git init -q common; echo ../../repo/.git > common/.git/commondir
		git init -q moved; git -C moved config core.worktree "$PWD/repo"`)
	for _, c := range []struct {
		folder  string
		request Request
		want    string
	}{
		{"repo/sub", Request{Command: "diff", Ref: "--output=made"}, "no option or file"},
		{"repo/sub", Request{Command: "log", Ref: "main..--all"}, "no option or file"},
		{"repo/sub", Request{Command: "show", Ref: "HEAD:../top.txt"}, "pass a file as path"},
		{"repo/sub", Request{Command: "show", Ref: "blob"}, "no commit, branch or tag"},
		{"repo/sub", Request{Command: "show", Ref: "tree"}, "no commit, branch or tag"},
		{"repo/sub", Request{Command: "show", Ref: "main~1..main"}, "is a range"},
		{"repo/sub", Request{Command: "status", Ref: "main"}, "takes no ref"},
		{"repo/sub", Request{Command: "blame"}, "needs path"},
		{"repo/sub", Request{Command: "blame", Path: "d/top.txt"}, "escapes"},
		{"repo/sub", Request{Command: "blame", Path: ":/top.txt"}, "no such path"},
		{"repo/sub", Request{Command: "blame", Path: "--contents=../top.txt"}, "no such path"},
		{"repo/sub", Request{Command: "push"}, "not one of"},
		{"plain", Request{Command: "log"}, "not in a git repository"},
		{"moved", Request{Command: "diff"}, "not in a git repository"},
		{"empty", Request{Command: "diff"}, "no commit yet"},
		{"pointer", Request{Command: "log"}, "another folder"},
		{"linked", Request{Command: "log"}, "another folder"},
		{"common", Request{Command: "log", Ref: "main"}, "another folder"},
	} {
		if got := run(
			t,
			filepath.Join(dir, c.folder),
			c.request,
		); !strings.HasPrefix(got, "error: ") || !strings.Contains(got, c.want) ||
			strings.Contains(got, "secret") {
			t.Errorf("%+v in %s gives %s; want an error with %q", c.request, c.folder, got, c.want)
		}
	}
}

func TestAWorktreeAndASubmoduleAreShown(t *testing.T) {
	dir := shell(
		t,
		"git worktree add -q --detach '../a tree'; cd ..; git init -q outer; git -C outer submodule -q add ../repo inner; ln -s repo alias",
	)
	for _, folder := range []string{"a tree", "a tree/sub", "outer/inner", "alias"} {
		if got := run(t, filepath.Join(dir, folder), Request{Command: "show"}); !strings.Contains(got, "+two") {
			t.Errorf("%s gives %s", folder, got)
		}
	}
}

// A git before 2.47 ignores the first two settings.
func TestARepositoryInTheNewFormatsIsShown(t *testing.T) {
	dir := shell(
		t,
		`git config --global init.defaultRefFormat reftable; git config --global init.defaultObjectFormat sha256
		git config --global safe.bareRepository explicit
		rm -rf .git; git init -q; git add .; git commit -qm Anew; git worktree add -q ../tree`,
	)
	for _, folder := range []string{"repo", "tree"} {
		if got := run(t, filepath.Join(dir, folder), Request{Command: "show"}); !strings.Contains(got, "+two") {
			t.Errorf("%s gives %s", folder, got)
		}
	}
}

func snapshot(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			files[path] = fmt.Sprint(info.Size(), info.ModTime())
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// Each program that the config names would leave a file.
func TestNothingIsRunOrWritten(t *testing.T) {
	dir := shell(
		t,
		`top=$(dirname "$PWD"); printf '#!/bin/sh\ntouch "%s/ran"\n' "$top" > ../program; chmod +x ../program; program=$top/program
		git config uploadpack.allowFilter true; git clone -q --no-checkout --filter=blob:none "file://$PWD" ../partial
		git -C ../partial config remote.origin.uploadpack "$program"
		git clone -q . ../inner; git submodule -q add ../inner inner; git commit -qm Third
		git checkout -qb side; echo side > top.txt; git commit -qam Side; git checkout -q main; echo main > top.txt; git commit -qam Main
		git merge -q -s ours side -m Merge
		git reset -q --soft $(git cat-file commit HEAD | sed '/^committer/a gpgsig -----BEGIN PGP SIGNATURE-----' | git hash-object -t commit -w --stdin)
		echo secret > ../outside; mkdir -p .git/hooks; cp ../program .git/hooks/post-index-change
		for repo in . inner; do
			echo '* filter=Odd.name diff=odd merge=odd' > $repo/.gitattributes; echo changed >> $repo/top.txt; touch -t 203001010000 $repo/sub/é.txt
			for key in filter.Odd.name.clean diff.odd.textconv diff.odd.command merge.odd.driver diff.external core.fsmonitor core.pager gpg.program; do
				git -C $repo config $key "$program"
			done
		done
		for event in post-index-change reference-transaction; do
			git config "hook.on $event.command" "$program"; git config "hook.on $event.event" $event
		done
		git -C inner config filter.inner.process "$program"; echo '* filter=inner' > inner/.gitattributes
		for setting in filter.Odd.name.required=true log.showSignature=true log.diffMerges=remerge format.pretty=%G? diff.submodule=diff \
			status.submoduleSummary=true blame.ignoreRevsFile=../outside diff.orderFile=../absent color.ui=always; do
			git config "${setting%=*}" "${setting#*=}"
		done`,
	)
	before := snapshot(t, dir)
	for request, want := range map[Request]string{
		{Command: "diff"}: "+changed", {Command: "status"}: " M top.txt", {Command: "log"}: "Merge", {Command: "show"}: "Merge",
		{Command: "show", Ref: "HEAD^"}: "+main", {Command: "diff", Ref: "HEAD~3"}: "Subproject", {Command: "blame", Path: "top.txt"}: "changed",
	} {
		if got := run(
			t,
			filepath.Join(dir, "repo"),
			request,
		); !strings.Contains(got, want) || strings.HasPrefix(got, "error") || strings.Contains(got, "\x1b") ||
			strings.Contains(got, "é.txt") {
			t.Errorf("%+v gives %s", request, got)
		}
	}
	if got := run(t, filepath.Join(dir, "partial"), Request{Command: "show"}); !strings.HasPrefix(got, "error") {
		t.Errorf("a partial clone gives %s", got)
	}
	if diff := cmp.Diff(before, snapshot(t, dir)); diff != "" {
		t.Errorf("files changed:\n%s", diff)
	}
	plain := exec.Command("git", "diff")
	plain.Dir = filepath.Join(dir, "repo")
	_ = plain.Run() // It may fail on the config.
	if _, err := os.Stat(filepath.Join(dir, "ran")); err != nil {
		t.Errorf("a plain git runs nothing either, so this test shows nothing: %v", err)
	}
}

func TestALongOutputComesInPages(t *testing.T) {
	folder := filepath.Join(shell(t, "seq 1 200000 > big; printf '%02000d\\n' 0 > long; git add ."), "repo")
	first := run(t, folder, Request{Command: "diff"})
	lines := strings.Split(first, "\n")
	next := len(lines) - 1
	if len(first) > maxBytes+1000 || !strings.Contains(lines[1], "long |") ||
		!strings.HasSuffix(first, fmt.Sprintf("go on with offset %d.]", next)) {
		t.Fatalf("got %d bytes, from %q to %q", len(first), lines[:2], lines[next])
	}
	var last int
	if _, err := fmt.Sscanf(
		lines[next-1],
		"+%d",
		&last,
	); err != nil ||
		!strings.HasPrefix(run(t, folder, Request{Command: "diff", Offset: next}), fmt.Sprintf("+%d\n", last+1)) {
		t.Errorf("the second page does not follow %q", lines[next-1])
	}
	if got := run(
		t,
		folder,
		Request{Command: "diff", Path: "long"},
	); !strings.HasSuffix(
		got,
		"0 [and 1501 more bytes]",
	) {
		t.Errorf("a long line gives %s", got)
	}
}
