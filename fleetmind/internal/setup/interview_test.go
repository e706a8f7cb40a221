package setup

import (
	"context"
	"errors"
	"io"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/google/go-cmp/cmp"

	"github.com/clawcrew/clawcrew/fleetmind/internal/config"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config/local"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

// interviewed is a run with no flags on a terminal, in a folder of a repository that has `make test`.
func interviewed(t *testing.T, answers ...string) attempt {
	t.Helper()
	repository := newRepository(t)
	cmd := exec.Command("sh", "-ec", `printf 'test:\n\ttrue\n' > Makefile; git add Makefile
		git -c user.name=Tester -c user.email=tester@example.invalid commit -qm Tests; echo 'module x' > go.mod`)
	cmd.Dir = repository
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return attempt{
		Options: Options{Repo: repository, Interview: true},
		extra: `"channels": {"telegram": ["default"]}, "people": [
			{"channel": "telegram", "id": "telegram:9", "source": "wrote", "name": "a\u001b[2Jstranger"},
			{"channel": "telegram", "id": "7", "source": "allowed"}]`,
		answer: strings.Join(answers, "\n") + "\n",
	}
}

func holds(t *testing.T, all string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(all, part) {
			t.Errorf("no %q in:\n%s", part, all)
		}
	}
}

// repeated runs the command that an interview has shown, as a shell would read it, and returns its settings.
func (a attempt) repeated(t *testing.T, out string) []string {
	t.Helper()
	_, line, _ := strings.Cut(out, "  openclaw fleetmind setup ")
	line, _, _ = strings.Cut(line, "\n")
	words, err := exec.Command("sh", "-c", `printf '%s\n' `+line+" --yes").Output()
	must(t, err)
	a.Options = Options{}
	_, err = kong.Must(&a.Options).Parse(strings.Split(strings.TrimSpace(string(words)), "\n"))
	must(t, err)
	_, settings, err := a.run(t)
	must(t, err)
	return settings
}

func TestEnterTakesWhatTheRepositoryAndTheGatewaySuggest(t *testing.T) {
	a := interviewed(t, "", "", "", "", "", "", "y")
	out, got, err := a.run(t)
	must(t, err)
	holds(t, out, "[calc]", "[trunk]", "[make test]", "1. telegram:7 (allowed", "2. telegram:9 (has written")
	holds(
		t,
		strings.Join(got, "\n"),
		`calc.branch = "trunk"`,
		`calc.checks = ["make test"]`,
		`SenderIds = ["telegram:7"]`,
	)
	if strings.Contains(out, "\x1b") || strings.Contains(out, "autoMerge") {
		t.Errorf("a name has reached the terminal as a command, or work lands unasked:\n%q", out)
	}
	if diff := cmp.Diff(got, a.repeated(t, out)); diff != "" {
		t.Errorf("the command that it shows differs (-interview +command):\n%s", diff)
	}
}

func TestBadAnswerIsAskedAgainWithItsReason(t *testing.T) {
	a := interviewed(t,
		"calc", "\x1b[A", "-it's",
		"two words", "a..b", "team",
		"y", `test -n "$HOME's"`,
		"maybe", "Y", "yes",
		"3", "telegam:1", ",", "2, telegram:5",
		"", "c", "b",
		"y")
	a.config = `"projects": {"calc": {"repo": "/srv/calc"}}`
	a.host = `"agents": {"entries": {"a": {}, "b": {}}}`
	out, got, err := a.run(t)
	must(t, err)
	holds(t, out, "[calc-2]", "the project calc is the repository /srv/calc", "not text", `not allow "two words"`,
		`not allow "a..b"`, "type a shell command", "answer yes or no", `"3" is not in the list`, "no channel telegam",
		"names nobody", "has no default", `no agent "c"`)
	holds(t, strings.Join(got, "\n"), `["-it's"].branch = "team"`, `.follow = "trunk"`, `.autoMerge = true`,
		`.approvePlans = true`, `SenderIds = ["telegram:9","telegram:5"]`, `.pmAgentIds = ["b"]`)
	if diff := cmp.Diff(got, a.repeated(t, out)); diff != "" {
		t.Errorf("the command that it shows differs (-interview +command):\n%s", diff)
	}
}

func TestEndOfInputAtAnyQuestionChangesNothing(t *testing.T) {
	answers := []string{"sums\n", "team\n", "true\n", "y\n", "y\n", "1\n"}
	a := interviewed(t)
	for given := range len(answers) + 1 {
		a.answer = strings.Join(answers[:given], "")
		_, written, err := a.run(t)
		if err == nil || written != nil || !strings.Contains(strings.ToLower(err.Error()), "nothing was changed") {
			t.Errorf("after %d answers it gave %v, and wrote %q", given, err, written)
		}
	}
	if branches, _ := exec.Command("git", "-C", a.Repo, "branch").Output(); string(branches) != "* trunk\n" {
		t.Errorf("the branches are:\n%s", branches)
	}
}

// interrupting is a terminal at which the person presses Ctrl-C, and types nothing.
type interrupting struct {
	interrupt context.CancelFunc
	closed    <-chan struct{}
}

func (i interrupting) Read([]byte) (int, error) {
	i.interrupt()
	<-i.closed
	return 0, io.EOF
}

func TestInterruptEndsAQuestion(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	console := &bridge.Console{In: interrupting{interrupt, t.Context().Done()}, Out: io.Discard}
	options := &Options{Repo: newRepository(t), Interview: true}
	gateway := &Gateway{HostConfig: &bridge.HostConfig{}}
	err := Run(ctx, options, gateway, &config.Config{}, local.In(t.TempDir()), console)
	if !errors.Is(err, errNoAnswer) {
		t.Errorf("got %v", err)
	}
}

func TestOnlyWhatIsUnknownIsAsked(t *testing.T) {
	known := wholeTeam(newRepository(t))
	known.Options = Options{Repo: known.Repo, Interview: true}
	if out, _, err := known.run(t); err != nil || out != "The team already works on sums. Nothing was changed.\n" {
		t.Errorf("in the team's own repository it gave %v:\n%s", err, out)
	}

	another := interviewed(t, "", "", "", "", "", "y")
	another.Repo += "/sub"
	another.config = `"reviewerSenderIds": ["telegram:1"]`
	out, got, err := another.run(t)
	if err != nil || strings.Contains(out, "Who signs") || !slices.Contains(got, `.projects.calc.branch = "trunk"`) {
		t.Errorf("in a folder of another repository it gave %v, and wrote %q:\n%s", err, got, out)
	}

	another.Repo = t.TempDir()
	if out, _, err := another.run(
		t,
	); err == nil || out != "" ||
		!strings.Contains(err.Error(), "not in a git repository") {
		t.Errorf("outside a repository it gave %v:\n%s", err, out)
	}
}
