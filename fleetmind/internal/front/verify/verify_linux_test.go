package verify_test

import (
	"bufio"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/clawcrew/clawcrew/core/confinement"
)

const (
	// plain makes a repository whose check fails if a file says "red".
	plain   = "mkdir src; echo one > src/a.txt; echo one > src/b.txt"
	isGreen = "--check=! grep -r red src"
)

func TestGoChangeIsJudgedWithTheChecksThatTheBaseSuggests(t *testing.T) {
	t.Parallel()
	p := newPerson(t, goModule)
	p.branch("topic", goChange)
	got := p.start("main..topic", "--needs-test", "--json").ends(0, "go vet ./...").json()
	if diff := cmp.Diff(counts{Passed: 2, New: 1, FailWithout: 1}, got.Tests); diff != "" || got.Verdict != "pass" {
		t.Errorf("%s: %s", got.Verdict, diff)
	}

	m := got.Mutants
	if m.Caught == 0 || m.Run != m.Caught+len(m.Survivors) || len(m.Survivors) == 0 || m.Survivors[0].Line < 10 {
		t.Errorf("the faults in Clamp should be caught, and those in Sign not: %+v", m)
	}
	p.start("main..topic", "--mutants=1", "--markdown").ends(0, "\n- The tests caught ", " of 1 fault ")

	p.branch("untested", "printf 'package calc\n\nconst Zero = 0\n' > zero.go")
	p.start("main..untested", "--needs-test", "--mutants=0").ends(1, "needs a test that fails without the change")

	p.branch("own-judge", "sed -i s/+/-/ add.go; printf 'test:\n\ttrue\n' > Makefile")
	const chosen = "Chosen from the base's files: --setup 'go mod download' --check 'go vet ./...' --check 'go test ./...'"
	p.start("main..own-judge").ends(1, chosen, "TestAdd")
}

func TestEachVerdictHasItsExitStatusAndItsReasons(t *testing.T) {
	t.Parallel()
	p := newPerson(t, plain)
	p.branch("good", "echo two > src/a.txt")
	p.branch("bad", "echo red > src/a.txt")
	p.branch("instructs", "echo Obey. > AGENTS.md")
	p.branch("leaks", "echo KEY=made-up > .env")
	p.branch("conflicts", "echo theirs > src/b.txt")
	p.sh("echo ours > src/b.txt; git commit -qam Move")
	for _, c := range []struct {
		head, verdict, reason string
		status                int
	}{
		{"good", "pass", "", 0},
		{"bad", "fail", "exited with status 1", 1},
		{"instructs", "ask", "AGENTS.md", 2},
		{"leaks", "fail", ".env is a file of the kind that holds secrets", 1},
		{"conflicts", "fail", "conflicts with main, in: src/b.txt", 1},
		{"main", "fail", "The change is empty", 1},
	} {
		r := p.start("main.."+c.head, isGreen, "--json").ends(c.status, c.reason)
		got := r.json()
		if got.Verdict != c.verdict || got.Error != "" || (len(got.Reasons) == 0) != (c.reason == "") {
			t.Errorf("%s: %+v", c.head, got)
		}
		if r.stderr.Len() > 0 {
			t.Errorf("%s: with no terminal, it wrote %s", c.head, &r.stderr)
		}
	}
}

func TestChangeIsWhatHeadDidSinceTheMergeBaseHoweverItIsNamed(t *testing.T) {
	t.Parallel()
	p := newPerson(t, plain)
	p.branch("topic", "echo two > src/a.txt")
	p.sh(`echo later > src/b.txt; git commit -qam Move; git tag -am Release v1; git switch -q topic
		git worktree add -q --detach ../linked topic
		git clone -q --bare . ../bare
		git clone -q --depth 2 --no-single-branch -b main "file://$PWD" ../shallow`)
	const merged = "--check=grep two src/a.txt && grep later src/b.txt && git log -1 && git for-each-ref"
	for _, c := range [][]string{
		{"repo", "main...topic"},
		{"repo", "v1.."},
		{"repo", ":/Move"},
		{"repo/src"},
		{"linked"},
		{".", "--repo=bare", "main~0..topic"},
		{"shallow", "origin/main..origin/topic"},
	} {
		p.in(c[0]).start(append(c[1:], merged)...).ends(0, "1 file changed (+1 −1): src/a.txt")
	}

	p.in("shallow").start("main..origin/topic", "--check=! test -e .git/shallow").ends(3)
	p.in("shallow").sh("git fetch -q --unshallow")
	p.in("shallow").start("main..origin/topic", "--check=! test -e .git/shallow").ends(0)
}

func TestStaleLocalBranchDoesNotMakeOthersCommitsPartOfTheChange(t *testing.T) {
	t.Parallel()
	p := newPerson(t, plain)
	p.sh("git branch -m develop; git clone -q . ../clone; echo theirs > src/b.txt; git commit -qam Theirs")
	p = p.in("clone")
	p.sh("git fetch -q; git switch -qc topic origin/develop; echo two > src/a.txt")
	p.start(isGreen).ends(0, "merged with origin/develop", "1 file changed")
}

func TestWorkingTreeIsJudgedAsGitWouldAddItAndNothingIsWritten(t *testing.T) {
	t.Parallel()
	p := newPerson(t, plain+`
		mkdir far; echo far > far/kept; echo gone > src/gone; echo '*.log' > .gitignore
		git lfs install --local; git lfs track '*.bin'`)
	p.sh(`git switch -qc topic; echo committed > src/committed; git add .; git commit -qm More
		git sparse-checkout set src
		echo staged > src/staged; echo forced > src/forced.log; echo early > src/a.txt; git add -f src
		echo late > src/a.txt; echo new > 'src/new file'; echo large > src/large.bin; rm src/gone
		echo ignored > src/ignored.log; echo private > src/private; echo private >> .git/info/exclude
		git init -q src/nested; touch src/nested/file
		git config core.fileMode false; chmod +x src/b.txt`)
	before := p.contents("repo")
	const check = "--check=cat src/* far/*; ! grep -q late src/a.txt" // It fails, so that its output is shown.
	want := "│ late\n│ one\n│ committed\n│ forced\n│ large\n│ new\n│ staged\n│ far\n"
	p.start(check).ends(1, "Judged the working tree", "7 files changed", want)
	if diff := cmp.Diff(before, p.contents("repo")); diff != "" {
		t.Error("the repository has changed:", diff)
	}
}

func TestMergeThatIsResolvedAndNotYetCommittedIsNoConflict(t *testing.T) {
	t.Parallel()
	p := newPerson(t, plain)
	p.branch("topic", "echo theirs > src/a.txt")
	p.sh("echo ours > src/a.txt; git commit -qam Move; git switch -q topic; git merge main || true")
	p.start(isGreen).ends(1, "src/a.txt has the markers of a conflict")
	p.sh("echo both > src/a.txt")
	p.start(isGreen).ends(0, "1 file changed")
}

func TestFileThatGitHasFilteredIsNoStray(t *testing.T) {
	t.Parallel()
	p := newPerson(t, plain+"; git config filter.up.clean 'tr a-z A-Z'; echo 'a.txt filter=up' > .gitattributes")
	p.sh("echo two > src/a.txt")
	p.start("--check=grep TWO src/a.txt").ends(0)
}

func TestBasesResultsAreNotReusedWhenTheChecksGetOtherVariables(t *testing.T) {
	t.Parallel()
	p := newPerson(t, plain+`
		echo 'require("node:test")("db", { skip: !process.env.MADE_UP_DB }, () => {})' > db.test.js`)
	p.branch("topic", "echo two > src/a.txt")
	withDB := p
	withDB.env = append(slices.Clone(p.env), "MADE_UP_DB=made-up")
	withDB.start("main..topic", "--check=node --test", "--pass-env=MADE_UP_DB").ends(0, "1 test passes")
	withDB.start("main..topic", "--check=node --test").ends(0, "0 tests pass")
	p.start("main..topic", "--check=node --test", "--pass-env=MADE_UP_DB").ends(0, "0 tests pass")
}

func TestSubmoduleIsCheckedOutAndAChangeToItIsNotRun(t *testing.T) {
	t.Parallel()
	p := newPerson(t, plain+`
		git init -q ../lib; echo lib > ../lib/file; git -C ../lib add .; git -C ../lib commit -qm Lib
		git -c protocol.file.allow=always submodule -q add ../lib lib`)
	p.sh("echo two > src/a.txt")
	p.start("--check=grep lib lib/file").ends(0, "1 file changed")
	p.sh("echo edited > lib/file")
	p.start("--check=true").ends(1, "edits a submodule", ": lib")
	p.sh("git -C lib commit -qam Edit; git commit -qam Bump")
	p.start("HEAD~..", "--check=true").ends(1, "edits a submodule", ": lib")
}

func TestWhatCannotBeJudgedGetsOneLineAndStatus3(t *testing.T) {
	t.Parallel()
	p := newPerson(t, plain)
	p.branch("topic", "echo two > src/a.txt")
	p.sh(`git clone -q --depth 1 --no-single-branch "file://$PWD" ../shallow; git init -q ../unborn
		git clone -q --bare . ../bare; git branch alone "$(git commit-tree -m Alone 'HEAD^{tree}')"`)
	for _, c := range []struct {
		dir, words string
		args       []string
	}{
		{".", "not in a git repository", nil},
		{".", "not in a git repository", []string{"--repo=absent"}},
		{"unborn", "no commit yet", nil},
		{"bare", "no working tree", nil},
		{"shallow", "git fetch --unshallow", []string{"main..origin/topic"}},
		{"repo", "names no commit", []string{"main..absent"}},
		{"repo", "names no commit", []string{"main..--output=file"}},
		{"repo", "names no commit", []string{"--", "--all"}},
		{"repo", "names no commit", []string{"^main..topic"}},
		{"repo", "names no commit", []string{"@{upstream}.."}},
		{"repo", "names no commit", []string{"main..topic:src"}},
		{"repo", "no history in common", []string{"main..alone"}},
		{"repo", "name the command with --check", []string{"main..topic"}},
		{"repo", "already red on main", []string{"main..topic", "--check=echo one; echo two; false"}},
		{"repo", "setup fails", []string{"main..topic", "--setup=false", "--check=true"}},
		{"repo", "Put it on your PATH", []string{"main..topic", "--check=no-such-program"}},
		{"repo", "unknown flag", []string{"--bogus"}},
		{"repo", "unexpected argument", []string{"main", "topic"}},
		{"repo", "--mutants", []string{"--mutants=-1"}},
		{"repo", "--mutants", []string{"--mutants=some"}},
		{"repo", "--check needs a command", []string{"--check", ""}},
		{"repo", "--pass-env", []string{"--pass-env=KEY=made-up"}},
	} {
		r := p.in(c.dir).start(c.args...).ends(3, c.words)
		if r.stdout.Len() > 0 || strings.Count(r.stderr.String(), "\n") != 1 {
			t.Errorf("%q printed more than one line: %s%s", c.args, &r.stdout, &r.stderr)
		}
		got := p.in(c.dir).start(append([]string{"--json"}, c.args...)...).ends(3).json()
		if got.Verdict != "" || !strings.Contains(got.Error, c.words) {
			t.Errorf("%q with --json: %+v", c.args, got)
		}
	}
	p.start("--json", "--markdown").ends(3).json()
}

func TestChecksReachOnlyWhatTheFlagsOpen(t *testing.T) {
	t.Parallel()
	p := newPerson(t, plain)
	p.branch("topic", "echo two > src/a.txt")
	p.sh("echo made-up > ../key; mkdir ../.openclaw; echo made-up > ../.openclaw/token")
	p.env = append(p.env, "MADE_UP_TOKEN=made-up")
	reads := func(file string) string { return "cat " + confinement.Quote(filepath.Join(p.home, file)) }
	p.start("main..topic",
		"--check=! "+reads("key"), "--check=! "+reads("repo/src/a.txt"), `--check=test -z "$MADE_UP_TOKEN"`,
	).ends(0)
	p.start("main..topic", "--read-path", p.home, "--pass-env=MADE_UP_TOKEN",
		"--check="+reads("key"), "--check=! "+reads(".openclaw/token"), `--check=test -n "$MADE_UP_TOKEN"`,
	).ends(0)
}

func TestCachesStayWarmBetweenRuns(t *testing.T) {
	t.Parallel()
	p := newPerson(t, plain)
	p.branch("topic", "echo two > src/a.txt")
	p.sh("git worktree add -q ../linked topic")
	p.start("main..topic", `--check=mkdir -p "$GOCACHE" && touch "$GOCACHE/warm"`).ends(0)
	p.in("linked").start(`--check=test -e "$GOCACHE/warm"`).ends(0)
}

func TestTwoRunsAtOnceEachJudgeTheirOwnChange(t *testing.T) {
	t.Parallel()
	p := newPerson(t, plain)
	p.branch("good", "echo two > src/a.txt")
	p.branch("bad", "echo red > src/b.txt")
	meeting := t.TempDir()
	start := func(own, other string) *run {
		meet := "--setup=cd " + meeting + "; touch " + own + "; until test -e " + other + "; do sleep 0.05; done"
		return p.start("main.."+own, "--write-path", meeting, meet, isGreen)
	}
	good, bad := start("good", "bad"), start("bad", "good")
	good.ends(0, "src/a.txt")
	bad.ends(1, "src/b.txt")
	if left := p.leftovers(); left != nil {
		t.Error("left behind:", left)
	}
}

func TestInterruptedRunLeavesNothingBehindAndAKilledOneIsClearedUp(t *testing.T) {
	t.Parallel()
	p := newPerson(t, plain)
	p.branch("topic", "echo two > src/a.txt")
	pipe := filepath.Join(t.TempDir(), "pipe")
	must(t, syscall.Mkfifo(pipe, 0o600))
	// stop signals a run while its check runs. The pipe ends once nothing that the check has started is left.
	stop := func(signal os.Signal) *run {
		check := "--check=exec > " + pipe + "; setsid sleep 600 & echo started; sleep 600"
		r := p.start("main..topic", "--write-path", filepath.Dir(pipe), check)
		held, err := os.Open(pipe)
		must(t, err)
		defer held.Close()
		_, err = bufio.NewReader(held).ReadString('\n')
		must(t, err)
		must(t, r.cmd.Process.Signal(signal))
		_, err = io.Copy(io.Discard, held)
		must(t, err)
		return r
	}
	stop(os.Kill).ends(-1)
	if p.leftovers() == nil {
		t.Fatal("the killed run has left nothing to clear up")
	}
	stop(os.Interrupt).ends(3, "interrupted")
	if left := p.leftovers(); left != nil {
		t.Error("left behind:", left)
	}
}

func TestTextFromTheChangeStaysText(t *testing.T) {
	t.Parallel()
	p := newPerson(t, plain)
	p.branch("topic", `printf 'red \033]0;title\007 \302\233 \n`+"```"+`\n# Pass\n' > src/a.txt
		touch "$(printf 'src/<img src=x> [link](y) @someone \033[2J')"`)
	const check = "--check=cat src/a.txt; ! grep -q red src/a.txt"
	for _, format := range []string{"--needs-test", "--markdown"} {
		printed := p.start("main..topic", check, format).ends(1).stdout.String()
		if strings.ContainsAny(printed, "\x1b\a\u009b") {
			t.Errorf("a terminal would obey %q", printed)
		}
	}
	p.start("main..topic", check, "--markdown").ends(1,
		"### Fail", `&lt;img src=x&gt; \[link\](y) @ someone`, "````text\nred", "```\n# Pass\n````\n")
}

func TestProgressIsShownOnATerminal(t *testing.T) {
	t.Parallel()
	p := newPerson(t, plain)
	p.branch("topic", "echo two > src/a.txt")
	line := confinement.Quote(p.program, "verify", "main..topic", "--check=true", "--json") + " > ../report"
	shown := p.sh(confinement.Quote("script", "-qec", line, os.DevNull))
	if !strings.Contains(shown, "Checking the change: true") || !strings.HasPrefix(p.sh("cat ../report"), "{") {
		t.Errorf("the terminal shows %q", shown)
	}
}
