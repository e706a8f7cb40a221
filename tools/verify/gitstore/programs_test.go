//go:build !windows

package gitstore_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/clawcrew/clawcrew/tools/verify/gitstore"
)

// The check runs this package on an old git and on a new one. An old git ignores the settings that it does not know.

// newRigWithGlobalConfig is like newSerialRig, and lets scripts use `git config --global`.
// "../program NAME" notes in "../ran" that it has run. Scripts have its path in $PROGRAM.
func newRigWithGlobalConfig(t *testing.T) *rig {
	r := newSerialRig(t)
	t.Setenv("GIT_CONFIG_GLOBAL", r.path("gitconfig"))
	t.Setenv("PROGRAM", r.path("program"))
	r.sh(`printf '#!/bin/sh\necho "$1" >> "%s"\n' "$PWD/../ran" > ../program; chmod +x ../program; touch ../ran`)
	return r
}

func (r *rig) programsRun() string { return r.sh("sort -u ../ran") }

// gitIsAtLeast reports whether the git on PATH is version 2.minor or later.
func (r *rig) gitIsAtLeast(minor int) bool {
	var hasMajor, hasMinor int
	_, err := fmt.Sscanf(r.sh("git version"), "git version %d.%d", &hasMajor, &hasMinor)
	r.must(err)
	return hasMajor > 2 || hasMinor >= minor
}

// useEverything takes a change through a folder, a merge, a clean copy, a landing, a packing and `verify`'s store.
func (r *rig) useEverything(script string) {
	r.Helper()
	work := r.start("w1")
	change := r.capture(work, script)
	_, err := work.Share(r.Context(), change, r.tip())
	r.must(err)
	r.finish("w2", "sed '$s/.*/last/' lines > new; mv new lines")
	tip := r.tip()
	_, err = work.CatchUp(r.Context(), tip)
	r.must(err)
	change = r.capture(work, "true")
	r.must(r.store().Copy(r.Context(), change.Commit, "main", tip, r.path("copy")))
	_, err = r.store().Diffs(r.Context(), change.Base.Tree(), change.Commit.Tree())
	r.must(err)
	landed := r.land(work, change)
	r.putAway(work, gitstore.Ending{Captured: &change, Landed: landed})
	r.must(r.store().Compact(r.Context()))
	r.same("the merged file", r.sh("git cat-file blob main:lines | tr '\n' ' '"), "first 2 3 4 5 6 7 8 last")

	place, err := gitstore.Locate(r.Context(), r.dir)
	r.must(err)
	uncommitted, err := place.ResolveRange(r.Context(), "main~1")
	r.must(err)
	own := gitstore.Store{Home: r.path("verify"), Project: "repo", Repo: place.Repository, Filtered: true}
	_, err = own.Take(r.Context(), "v1", uncommitted)
	r.must(err)
}

const editFirstLine = "sed '1s/.*/first/' lines > new; mv new lines\n"

func TestNoHookOfThePersonsRuns(t *testing.T) {
	const setHooks = `for event in reference-transaction post-index-change post-checkout pre-push pre-auto-gc; do
			git config $WHERE "hook.My $event.command" "$PROGRAM $event"; git config $WHERE "hook.My $event.event" $event
			git config $WHERE "hook.My $event.enabled" true
			mkdir -p .git/hooks; printf '#!/bin/sh\n"$PROGRAM" file\n' > .git/hooks/$event; chmod +x .git/hooks/$event
		done`
	const included = `git config --global includeIf.gitdir:/.path "$PWD/../included"; WHERE='--file ../included'`
	for name, c := range map[string]struct {
		where, parameters string
		remote            bool
	}{
		"global":            {where: "WHERE=--global"},
		"included":          {where: included},
		"local":             {where: "WHERE=--local", remote: true},
		"under a git alias": {where: "WHERE=--local", parameters: "'core.hooksPath=.git/hooks'"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRigWithGlobalConfig(t)
			r.commit("seq 9 > lines")
			if c.remote {
				r.addRemote()
			}
			r.sh(c.where + "\n" + setHooks)
			t.Setenv("GIT_CONFIG_PARAMETERS", c.parameters)

			r.useEverything(editFirstLine)
			r.same("the hooks that ran", r.programsRun(), "")

			r.sh("git branch mine")
			want := "file"
			if r.gitIsAtLeast(54) {
				want = "file\nreference-transaction"
			}
			r.same("the hooks that the person's own git runs", r.programsRun(), want)
		})
	}
}

func TestNoOtherProgramOfThePersonsConfigRuns(t *testing.T) {
	r := newRigWithGlobalConfig(t)
	r.commit("seq 9 > lines; echo '* merge=mine diff=mine' > .gitattributes")
	r.sh(`git init -q --bare ../borrowed; echo "$PWD/../borrowed/objects" > .git/objects/info/alternates
		for key in merge.mine.driver diff.mine.textconv diff.mine.command diff.external core.fsmonitor \
			core.alternateRefsCommand gc.recentObjectsHook; do
			git config --global $key "$PROGRAM $key"
		done
		git config --global uploadpack.packObjectsHook "$PROGRAM packObjectsHook; exec"
		git config --global merge.default mine`)
	r.useEverything(editFirstLine)
	r.same("the programs that ran", r.programsRun(), "")
}

func TestFilterRunsOnlyInThePersonsOwnCheckout(t *testing.T) {
	r := newRigWithGlobalConfig(t)
	r.sh(`git config --global filter.My.own.clean "$PROGRAM clean; cat"
		git config --global filter.My.own.smudge "$PROGRAM smudge; cat"
		git config --global filter.My.own.required true
		git config --global filter.long.process "$PROGRAM process"`)
	work := r.start("w1")
	change := r.capture(work, `printf 'a.txt filter=My.own\nb.txt filter=long\n' > .gitattributes
		echo two | tee a.txt > b.txt`)
	r.must(r.store().Copy(t.Context(), change.Commit, "main", r.tip(), r.path("copy")))
	r.must(os.RemoveAll(work.Folder() + "/.git"))
	_, err := work.OpenFolder(t.Context())
	r.must(err)
	r.same("the filters that ran", r.programsRun(), "")

	from, to := change.Base.Tree(), change.Commit.Tree()
	edits, err := r.store().Edits(t.Context(), from, to)
	r.must(err)
	strays, err := r.store().Strays(t.Context(), from, to, edits)
	r.must(err)
	var unfiltered []string
	for _, stray := range strays {
		unfiltered = append(unfiltered, stray.Path)
	}
	r.same("the files that need a person", unfiltered, []string{"a.txt", "b.txt"})

	r.land(work, r.capture(work, "rm b.txt"))
	r.sh("grep smudge ../ran")
}

func TestHooksInConfigAreNamedWithThoseInFiles(t *testing.T) {
	r := newRigWithGlobalConfig(t)
	r.sh(`mkdir -p .git/hooks; touch .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit
		git config --global hook.leaks.command 'scan --staged'; git config --global hook.leaks.event pre-commit
		git config hook.leaks.event pre-push
		git config --global hook.off.command never; git config --global hook.off.event pre-commit
		git config hook.off.enabled no
		git config --global hook.reset.command never; git config --global hook.reset.event pre-commit
		git config hook.reset.event ''`)
	want := []string{r.sh("pwd -P") + "/.git/hooks/pre-commit", "hook.leaks (pre-commit, pre-push): scan --staged"}
	r.same("the hooks", r.store().Repo.Hooks(t.Context()), want)
}

func TestWorkLandsWhateverFormatsThePersonPrefers(t *testing.T) {
	r := newRigWithGlobalConfig(t)
	r.sh(`git config --global init.defaultRefFormat reftable; git config --global init.defaultObjectFormat sha256
		git config --global safe.bareRepository explicit; rm -rf .git; git init -qb main`)
	r.commit("seq 9 > lines")
	r.sh("git tag v1")
	if r.gitIsAtLeast(47) {
		r.same("the formats", r.sh("git rev-parse --show-ref-format --show-object-format"), "reftable\nsha256")
	}
	r.useEverything(editFirstLine + "git describe --tags; git diff --exit-code main HEAD")
}

func TestWorkLandsInABareRepositoryThatGitWouldNotFindByItself(t *testing.T) {
	r := newRigWithGlobalConfig(t)
	r.sh("git clone -q --bare . ../bare.git; git config --global safe.bareRepository explicit")
	r.line.Store.Repo.Dir = r.path("bare.git")
	landed := r.finish("w1", "echo two > b.txt")
	r.same("the branch", r.sh("git --git-dir ../bare.git rev-parse main"), string(landed))
}

func TestMergeTakesItsAttributesFromTheBranch(t *testing.T) {
	const union = "echo 'data merge=union' > tests/.gitattributes"
	const commitUnion = union + "; git add .; git commit -qm Union"
	for name, c := range map[string]struct {
		before, work, after string
		conflicts           []string
	}{
		"committed, with another branch checked out": {before: commitUnion, after: "git checkout -q --detach main~2"},
		"committed, and deleted in the folder":       {before: commitUnion, after: "rm tests/.gitattributes"},
		"committed, with attr.tree set":              {before: commitUnion, after: "git config --global attr.tree refs/tags/v1"},

		"only in the folder": {after: union, conflicts: []string{"tests/data"}},
		"only in the change": {work: union, conflicts: []string{"tests/data"}},
		"only in the person's global file": {
			after:     `mkdir -p "$XDG_CONFIG_HOME/git"; echo '* merge=union' > "$XDG_CONFIG_HOME/git/attributes"`,
			conflicts: []string{"tests/data"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRigWithGlobalConfig(t)
			t.Setenv("XDG_CONFIG_HOME", r.path("xdg"))
			r.sh("git tag v1\n" + c.before)
			change := r.capture(r.start("w1"), "echo theirs >> tests/data\n"+c.work)
			tip := r.commit("echo mine >> tests/data")
			r.sh(c.after)
			tree, conflicts, err := r.store().Merge(t.Context(), change.Base, change.Commit, tip)
			r.must(err)
			r.same("the conflicts", conflicts, c.conflicts)
			if c.conflicts == nil {
				r.same("the file", r.store().File(t.Context(), tree, "tests/data", 100), "1\nmine\ntheirs\n")
			}
		})
	}
}
