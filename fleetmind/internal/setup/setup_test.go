package setup

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config/local"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

// newRepository makes a repository named calc, on the branch trunk, with check.sh committed and untracked not.
func newRepository(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	cmd := exec.Command("sh", "-ec", `git init -qb trunk calc; cd calc; mkdir sub; echo true > check.sh; git add .
		git -c user.name=Tester -c user.email=tester@example.invalid commit -qm First; touch untracked`)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return filepath.Join(dir, "calc")
}

// attempt is one run. host, extra and config are JSON, in which REPO stands for the repository.
type attempt struct {
	Options
	host, extra, config, answer string
}

// run returns what was printed, and the settings that the host's command was given, as "path = value".
func (a attempt) run(t *testing.T) (out string, settings []string, err error) {
	t.Helper()
	raw := func(words string) []byte { return []byte("{" + strings.ReplaceAll(words, "REPO", a.Repo) + "}") }
	host := &bridge.Setup{Config: raw(a.config), Extra: raw(a.extra)}
	hostErr := json.Unmarshal(raw(a.host), &host.HostConfig)
	g, gatewayErr := ReadGateway(host)
	have, configErr := config.Read(host)
	if err := cmp.Or(hostErr, gatewayErr, configErr); err != nil {
		t.Fatal(err)
	}
	batch := filepath.Join(t.TempDir(), "batch")
	g.Command = []string{"sh", "-c", `printf %s "$4" > "$0"`, batch}
	var printed strings.Builder
	console := &bridge.Console{In: strings.NewReader(a.answer), Out: &printed}
	err = Run(t.Context(), &a.Options, g, have, local.In(t.TempDir()), console)
	var changes []change
	if words, missing := os.ReadFile(batch); missing == nil && json.Unmarshal(words, &changes) != nil {
		t.Fatalf("the host was given %s", words)
	}
	for _, c := range changes {
		placeholders := strings.NewReplacer(a.Repo, "REPO", g.TerminalPath, "PATH")
		value := placeholders.Replace(string(text.JSON(c.Value, "")))
		settings = append(settings, strings.TrimPrefix(c.Path, ConfigPath)+" = "+value)
	}
	return printed.String(), settings, err
}

func newTeam(repository string) attempt {
	return attempt{
		Options: Options{Repo: repository, Checks: []string{"sh check.sh"}, Approvers: []string{"telegram:1"}},
		extra:   `"channels": {"telegram": ["default"]}`, answer: "y\n",
	}
}

func wholeTeam(repository string) attempt {
	return attempt{
		Options: Options{Repo: repository, Yes: true},
		host: `"tools": {"profile": "full"}, "agents": {"entries": {"main": {}, "smith": {"tools": {"deny": ["skill_workshop"]}}, "critic": {"tools": {"deny": ["skill_workshop"]}}}},
			"plugins": {"entries": {"fleetmind-delegation": {"hooks": {"allowConversationAccess": true}}}}`,
		extra: `"channels": {"telegram": ["default"]}, "bindings": [{"agentId": "main", "match": {"channel": "telegram"}}],
			"skipBootstrap": true, "delegationModes": {"main": "suggest"}`,
		config: `"pmAgentIds": ["main"], "workerAgentIds": {"smith": "forge"}, "delegationEvents": {"agentId": "smith"}, "terminalEvents": {},
			"reviewerSenderIds": ["telegram:1"], "homeChat": "telegram:1", "maxTokensPerDay": 9000000,
			"projects": {"sums": {"repo": "REPO", "branch": "trunk", "checks": ["false"], "reviewer": "critic", "maxTokens": 3000000}}`,
	}
}

var worker = `{"sandbox":{"backend":"fleetmind","mode":"all","scope":"session","workspaceAccess":"rw"},"skills":[],` +
	`"tools":{"deny":` + string(text.JSON(unrelatedTools, "")) + `,"profile":"coding","sandbox":{"tools":{"alsoAllow":["fleetmind-delegation"]}}}}`

func TestOneAgentBecomesATeam(t *testing.T) {
	out, got, err := newTeam(newRepository(t)).run(t)
	want := []string{
		`agents.entries.worker-1 = ` + worker,
		`agents.entries.worker-2 = ` + worker,
		`agents.entries.reviewer = {"skills":[],"tools":{"allow":["read","ls","fleetmind_code_read","fleetmind_task_review"],"profile":"coding"}}`,
		`agents.entries.main.tools.alsoAllow = ["fleetmind-delegation"]`,
		`agents.entries.main.subagents.delegationMode = "suggest"`,
		`agents.defaults.skipBootstrap = true`,
		`bindings[0] = {"agentId":"main","match":{"accountId":"*","channel":"telegram"}}`,
		`plugins.entries.fleetmind-delegation.hooks.allowConversationAccess = true`,
		`.pmAgentIds = ["main"]`,
		`.workerAgentIds.worker-1 = "worker-1"`,
		`.workerAgentIds.worker-2 = "worker-2"`,
		`.delegationEvents.agentIds = ["worker-1","worker-2"]`,
		`.terminalEvents.wakePm = true`,
		`.reviewerSenderIds = ["telegram:1"]`,
		`.homeChat = "telegram:1"`,
		`.maxTokensPerDay = 200000000`,
		`.projects.calc.repo = "REPO"`,
		`.projects.calc.branch = "trunk"`,
		`.projects.calc.checks = ["sh check.sh"]`,
		`.projects.calc.path = "PATH"`,
		`.projects.calc.tests = ["**/{test,tests}/**","**/test_*","**/*_test.*"]`,
		`.projects.calc.protect = ["check.sh"]`,
		`.projects.calc.reviewer = "reviewer"`,
		`.projects.calc.maxTokens = 20000000`,
	}
	if diff := gocmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}
	before, _, asked := strings.Cut(out, "Go ahead?")
	if !asked || strings.Count(before, " = ") != len(want) || !strings.Contains(before, "sh check.sh ... passed") {
		t.Errorf("it did not try the check and list every change before it asked:\n%s", out)
	}
}

func TestATeamChangesOnlyInWhatAFlagNames(t *testing.T) {
	repository := newRepository(t)
	for name, c := range map[string]struct {
		adjust func(*attempt)
		want   []string
	}{
		"no flag":      {func(*attempt) {}, nil},
		"both budgets": {func(a *attempt) { a.MaxTokens, a.MaxTokensPerDay = 4_000_000, 8_000_000 }, []string{".maxTokensPerDay = 8000000", ".projects.sums.maxTokens = 4000000"}},
		"auto-merge":   {func(a *attempt) { a.AutoMerge = new(true) }, []string{".projects.sums.autoMerge = true"}},
		"an approver":  {func(a *attempt) { a.Approvers = []string{"slack:U1"} }, []string{`.reviewerSenderIds = ["telegram:1","slack:U1"]`}},
		"a check with a variable, which the host must not replace": {
			func(a *attempt) { a.Checks = []string{"test ${HOME}"} }, []string{`.projects.sums.checks = ["test $${HOME}"]`, `.projects.sums.path = "PATH"`},
		},
		"a worker, with the PM's model and a name that is free": {
			func(a *attempt) {
				a.Workers, a.extra = new(2), a.extra+`, "models": {"main": "mock/other"}`
				a.host = strings.Replace(a.host, `"smith"`, `"worker-1": {}, "smith"`, 1)
			},
			[]string{`agents.entries.worker-2 = {"model":"mock/other",` + worker[1:], `.workerAgentIds.worker-2 = "worker-2"`, `.delegationEvents.agentIds = ["worker-2"]`},
		},
		"an account that the binding does not cover": {
			func(a *attempt) { a.extra = strings.Replace(a.extra, `"default"`, `"default", "second"`, 1) },
			[]string{`bindings[1] = {"agentId":"main","match":{"accountId":"*","channel":"telegram"}}`},
		},
	} {
		t.Run(name, func(t *testing.T) {
			a := wholeTeam(repository)
			c.adjust(&a)
			_, got, err := a.run(t)
			if diff := gocmp.Diff(c.want, got); err != nil || diff != "" {
				t.Errorf("%v (-want +got):\n%s", err, diff)
			}
		})
	}
}

func TestAFailureSaysWhyAndWritesNothing(t *testing.T) {
	repository := newRepository(t)
	for want, adjust := range map[string]func(*attempt){
		"answer y":                          func(a *attempt) { a.answer = "" },
		"or pass --yes":                     func(a *attempt) { a.answer = "no\n" },
		"`test -e untracked` fails on":      func(a *attempt) { a.Checks = []string{"test -e untracked"} },
		"`exit 3` fails on trunk with stat": func(a *attempt) { a.Setup = []string{"exit 3"} },
		"name the command with --check":     func(a *attempt) { a.Checks = nil },
		"is not a folder":                   func(a *attempt) { a.Repo += "/absent" },
		"is not the top folder":             func(a *attempt) { a.Repo += "/sub" },
		"no commit on a branch night":       func(a *attempt) { a.config = `"projects": {"calc": {"repo": "REPO", "branch": "night"}}` },
		"say who signs work off":            func(a *attempt) { a.Approvers = nil },
		`"123" is not channel:id`:           func(a *attempt) { a.Approvers = []string{"123"} },
		"must be from 1 to 64":              func(a *attempt) { a.Workers = new(0) },
		"cannot be negative":                func(a *attempt) { a.MaxTokens = -1 },
		"with --pm and one of: a, b":        func(a *attempt) { a.host = `"agents": {"entries": {"a": {}, "b": {}}}` },
		"name this one with --project":      func(a *attempt) { a.config = `"projects": {"calc": {"repo": "/srv/calc"}}` },
		"setup takes none away":             func(a *attempt) { a.Workers, a.config = new(1), `"workerAgentIds": {"a": "a", "b": "b"}` },
	} {
		a := newTeam(repository)
		adjust(&a)
		if _, written, err := a.run(t); err == nil || !strings.Contains(err.Error(), want) || written != nil {
			t.Errorf("want an error with %q, and got %v and the settings %q", want, err, written)
		}
	}
}

func TestAKeyWithADotStaysOneKey(t *testing.T) {
	if got, want := at("projects", "calc.js", "repo"), `projects["calc.js"].repo`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestHooksAreNamedAndTheRepositoryIsLeftAsItIs(t *testing.T) {
	for script, want := range map[string]string{
		"true": "",
		"mkdir -p .git/hooks; cd .git/hooks; touch pre-commit pre-push; chmod +x pre-commit":                           ".git/hooks/pre-commit",
		"mkdir -p .husky/_; git config core.hooksPath .husky/_; cd .husky; touch _/h _/pre-push _/commit-msg pre-push": ".husky/pre-push",
	} {
		dir := newRepository(t)
		list := func(script string) string {
			out, err := exec.Command("sh", "-ec", "cd '"+dir+"'; ("+script+"); find . -type f -exec cksum {} +").
				CombinedOutput()
			if err != nil {
				t.Fatalf("%v: %s", err, out)
			}
			return string(out)
		}
		before := list(script)
		out, _, err := newTeam(dir).run(t)
		_, named, _ := strings.Cut(out, "do not run on the team's commits:")
		named, advice, _ := strings.Cut(named, "To make one a check")
		if err != nil || strings.TrimSpace(named) != want || strings.Contains(advice, "--check") != (want != "") ||
			list("true") != before {
			t.Errorf("%s: %v:\n%s", script, err, out)
		}
	}
}

func TestTrialIsConfinedAndNamesTheKeyThatOpensAPath(t *testing.T) {
	a := newTeam(newRepository(t))
	private := filepath.Join(a.Repo, "untracked")
	a.Setup = []string{"cp '" + private + "' .env"}
	if _, got, err := a.run(t); err == nil || got != nil || !strings.Contains(err.Error(), "--read-path "+private) {
		t.Fatalf("it wrote %v: %v", got, err)
	}
	a.ReadPaths = []string{private}
	if _, got, err := a.run(t); err != nil || !slices.Contains(got, `.projects.calc.readPaths = ["REPO/untracked"]`) {
		t.Errorf("with the path, it wrote %v: %v", got, err)
	}
	a.ReadPaths, a.Unconfined = nil, new(true)
	out, got, err := a.run(t)
	if err != nil || !slices.Contains(got, ".projects.calc.unconfined = true") ||
		!strings.Contains(out, "all of your access") {
		t.Errorf("unconfined, it wrote %v: %v", got, err)
	}
}

func TestBudgetsAreInMoneyWherePricesAreKnown(t *testing.T) {
	a := newTeam(newRepository(t))
	a.extra += `, "runs": {"": {"models": [{"name": "a/b", "runtime": "claude-cli", "priced": true}]}}`
	_, got, err := a.run(t)
	all := strings.Join(got, "\n")
	for _, want := range []string{".maxCostPerDay = 150", "calc.maxCost = 15", "calc.maxPlanCost = 75", `{"alsoAllow":["fleetmind-delegation"],"deny"`, `"profile":"full"`} {
		if err != nil || !strings.Contains(all, want) || strings.Contains(all, "maxTokens") {
			t.Errorf("%v; no %s, or a limit in tokens:\n%s", err, want, all)
		}
	}
}

func TestTrialCountsTestsAndOffersToDropAProposedCheckThatFails(t *testing.T) {
	const aTest = `echo "require('node:test')('one', () => {})" > one.test.js`
	for _, c := range []struct{ files, answers, want, checks string }{
		{aTest, "y\ny\n", "It saw 1 test pass.", `["npm run test"]`},
		{aTest, "n\n", "`npm run lint` fails on trunk", ""},
		{"true", "y\ny\n", "no test passed on trunk", ""},
	} {
		a := newTeam(newRepository(t))
		cmd := exec.Command(
			"sh",
			"-ec",
			c.files+`; echo '{"scripts": {"test": "node --test", "lint": "exit 1"}}' > package.json
			git add .; git -c user.name=Tester -c user.email=tester@example.invalid commit -qm Tests`,
		)
		cmd.Dir, a.Checks, a.answer = a.Repo, nil, c.answers
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		out, got, err := a.run(t)
		if !strings.Contains(fmt.Sprint(out, err), c.want) ||
			(err == nil) != slices.Contains(got, ".projects.calc.checks = "+c.checks) {
			t.Errorf("want %q, and got %v with the settings %q:\n%s", c.want, err, got, out)
		}
	}
}
