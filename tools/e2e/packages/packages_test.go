package packages

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/core/handoff"
	"github.com/clawcrew/clawcrew/tools/e2e/suite"
	"github.com/clawcrew/clawcrew/tools/internal/gateway"
	"github.com/clawcrew/clawcrew/tools/internal/pack"
	"github.com/clawcrew/clawcrew/tools/internal/standin"
	"github.com/clawcrew/clawcrew/tools/internal/workspace"
)

const (
	binary    = "fleetmind-delegation"
	fleetmind = "@clawcrew/" + binary
	entry     = "plugins.entries." + binary
	// Versions before and after that of the checkout.
	older, newer = "0.0.1", "999.0.0"
)

// journey is one gateway's way from an archive to the packages on npm.
type journey struct {
	*gateway.Gateway
	// repo is the project's repository. Its checks wait until the folder signals has the file "pass".
	repo, signals string
}

func TestFromAnArchiveToPackagesByName(t *testing.T) {
	publishCheckout(t)
	t.Run("NpxVerifiesWithNoOpenClaw", npxVerifies)
	t.Run("NpxSaysHowToGetAMissingBinary", npxMendsAMissingBinary)

	j := &journey{repo: newRepository(t), signals: t.TempDir()}
	for _, stage := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"ArchiveWorks", j.archiveWorks},
		{"TaskInFlightOutlastsTheMoveToNPM", j.taskOutlastsTheMove},
		{"UpdateBringsANewerBinary", j.updateBringsANewerBinary},
		{"WorkerIsConfinedFromAPlatformsPackage", j.workerIsConfined},
		{"LoaderNamesAMissingPackage", j.loaderNamesAMissingPackage},
		{"OtherPluginsWorkByName", j.otherPluginsWork},
		{"HostHidesSecretSettings", j.hostHidesSecrets},
	} {
		if !t.Run(stage.name, stage.run) {
			return // Each stands on those before it.
		}
	}
}

// shell runs a line in a folder, and returns its standard output, its standard error and its exit status.
func shell(t *testing.T, env []string, dir, line string) (stdout, stderr string, status int) {
	t.Helper()
	var out, errOut strings.Builder
	command := exec.CommandContext(t.Context(), "sh", "-c", line)
	command.Dir = dir
	command.Env = env
	command.Stdout = &out
	command.Stderr = &errOut
	if err := command.Run(); command.ProcessState == nil {
		t.Fatal(err)
	}
	return out.String(), errOut.String(), command.ProcessState.ExitCode()
}

func npxVerifies(t *testing.T) {
	terminal, repo := newTerminal(t), newRepository(t)
	if found, _, status := shell(t, terminal, repo, "command -v go"); status == 0 {
		t.Fatalf("Go is on PATH, as %s", found)
	}
	suite.Must(t, os.WriteFile(filepath.Join(repo, "a.txt"), []byte("two\n"), 0o600))
	for want, c := range []struct{ check, verdict string }{{"grep two a.txt", "pass"}, {"grep one a.txt", "fail"}} {
		stdout, stderr, status := shell(t, terminal, repo, "npx "+fleetmind+" verify --json --check '"+c.check+"'")
		var report struct{ Verdict string }
		if err := json.Unmarshal([]byte(stdout), &report); err != nil || report.Verdict != c.verdict || status != want {
			t.Errorf("%s: status %d, %v\n%s%s", c.check, status, err, stdout, stderr)
		}
	}
}

func npxMendsAMissingBinary(t *testing.T) {
	terminal := append(newTerminal(t), "npm_config_omit=optional")
	_, stderr, status := shell(t, terminal, t.TempDir(), "npx @clawcrew/spawn-agent list")
	advice := regexp.MustCompile("is missing; .* `(npx [^`]+)`").FindStringSubmatch(stderr)
	if status != 126 || advice == nil {
		t.Fatalf("status %d: %s", status, stderr)
	}
	stdout, stderr, _ := shell(t, terminal, t.TempDir(), advice[1]+" list")
	suite.Holds(t, stdout+stderr, "reviewer") // It is a bundled preset.
}

func (j *journey) openClaw(t *testing.T, args ...string) string {
	t.Helper()
	out, err := j.OpenClaw(t.Context(), args...)
	suite.Must(t, err)
	return out
}

// running returns the path and the version of the one process that the gateway has of FleetMind's binary.
func (j *journey) running(t *testing.T) (path, version string) {
	t.Helper()
	var pids []int
	suite.Must(t, standin.Until(t.Context(), "one process of "+binary, func() bool {
		pids, _ = j.Processes(binary) // The next look may succeed.
		return len(pids) == 1
	}))
	line, err := workspace.Output(exec.Command("ps", "-ww", "-o", "args=", "-p", fmt.Sprint(pids[0])))
	suite.Must(t, err)
	path = strings.TrimSuffix(line, " --serve\n")
	version, err = workspace.Output(exec.Command(path, "--version"))
	suite.Must(t, err)
	return path, strings.TrimSpace(version)
}

// prepare points a gateway at our registry, installs an archive, and makes a team of one confined worker.
func (j *journey) prepare(ctx context.Context, g *gateway.Gateway, archive string) error {
	path, err := withoutGo(g.Env, g.Dir)
	if err != nil {
		return err
	}
	g.Env = append(g.Env, "PATH="+path, "npm_config_offline=false", "npm_config_registry="+npm.URL)
	if err := g.Install(ctx, archive); err != nil {
		return err
	}
	return g.Configure(gateway.Config{
		"agents.ownership": "explicit",
		"agents.entries": gateway.Config{"main": gateway.Config{}, "worker": gateway.Config{
			"sandbox": gateway.Config{
				"mode":            "all",
				"backend":         "fleetmind",
				"scope":           "session",
				"workspaceAccess": "rw",
			},
			"tools": gateway.Config{
				"sandbox": gateway.Config{"tools": gateway.Config{"alsoAllow": []string{binary}}},
			},
		}},
		"tools.profile":                          "full",
		entry + ".hooks.allowConversationAccess": true,
		entry + ".config": gateway.Config{
			"pmAgentIds":       []string{"main"},
			"workerAgentIds":   gateway.Config{"worker": "worker"},
			"delegationEvents": gateway.Config{"agentId": "worker"},
			"projects": gateway.Config{"shop": gateway.Config{
				"repo":       j.repo,
				"autoMerge":  true,
				"writePaths": []string{j.signals},
				"checks":     []string{"cd '" + j.signals + "'; touch began; until [ -e pass ]; do sleep 0.1; done"},
			}},
		},
	})
}

func (j *journey) archiveWorks(t *testing.T) {
	archive := archiveFleetMindAs(t, older)
	shared.Prepare = func(ctx context.Context, g *gateway.Gateway) error { return j.prepare(ctx, g, archive) }
	j.Gateway = shared.Get(t)
	if path, version := j.running(t); version != older || strings.Contains(path, "node_modules") {
		t.Errorf("version %s runs, from %s", version, path)
	}
}

func platformPackageOf(name string) string { return pack.NPMPackage{Name: name}.For(pack.Native).Name }

// delegate makes a task whose worker takes the steps, writes ID.txt and ships.
func (j *journey) delegate(t *testing.T, id string, steps ...standin.Reply) {
	t.Helper()
	write := standin.Use("write", gateway.Config{"path": id + ".txt", "content": "done\n"})
	ship := standin.UseDeferred(
		"fleetmind_task_ship",
		gateway.Config{"taskId": id, "worker": "worker", "summary": "Done."},
	)
	j.Model.Script(id+" has been delegated", append(steps, write, ship)...)
	path, _ := j.running(t)
	line := path + " task create --project shop --worker worker --delegated-by main --dod 'It works.' --lifecycle shipped-is-done --task-id " + id
	if _, stderr, status := shell(t, j.Env, j.Dir, line); status != 0 {
		t.Fatal(stderr)
	}
}

func waitForFile(t *testing.T, dir, name string) {
	t.Helper()
	suite.Must(t, standin.Until(t.Context(), "the file "+name, func() bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	}))
}

func (j *journey) taskOutlastsTheMove(t *testing.T) {
	const id = "abc00001"
	j.delegate(t, id)
	waitForFile(t, j.signals, "began")
	// The task is in its checks. A turn that is still running could make the host refuse the install.
	suite.Must(t, j.WaitLog(t.Context(), "embedded run done: runId=fleetmind:"+id, 1))

	suite.Must(t, j.Install(t.Context(), "npm:"+fleetmind))
	if path, version := j.running(t); version == older || !strings.Contains(path, platformPackageOf(fleetmind)) {
		t.Fatalf("version %s runs, from %s", version, path)
	}
	suite.Must(t, os.WriteFile(filepath.Join(j.signals, "pass"), nil, 0o600))
	waitForFile(t, j.repo, id+".txt")
}

func (j *journey) updateBringsANewerBinary(t *testing.T) {
	publishFleetMindAs(t, newer)
	j.openClaw(t, "plugins", "update", binary)
	if path, version := j.running(t); version != newer {
		t.Errorf("version %s runs, from %s", version, path)
	}
	// The host has left the archive's files behind. A command loads the plugins afresh, as the next start will.
	suite.Holds(t, j.openClaw(t, "fleetmind", "--help"), "FleetMind Delegation "+newer)
	suite.Must(t, os.RemoveAll(filepath.Join(j.StateDir, "extensions", binary)))
}

func (j *journey) workerIsConfined(t *testing.T) {
	const id, secret = "abc00002", "sings-a-secret"
	canary := filepath.Join(j.StateDir, "canary")
	suite.Must(t, os.WriteFile(canary, []byte(secret), 0o600))
	j.delegate(t, id, standin.Use("exec", gateway.Config{"command": "cat a.txt; cat '" + canary + "' || echo closed"}))
	waitForFile(t, j.repo, id+".txt")

	requests := j.Model.Requests.All(standin.Prompted(id + " has been delegated"))
	printed := requests[len(requests)-1].Results()[0]
	suite.Holds(t, printed, "one", "closed")
	if strings.Contains(printed, secret) {
		t.Errorf("the worker has read the canary: %s", printed)
	}
}

// The host reports success for an install without a platform's package, if the registry does not know that package.
func (j *journey) loaderNamesAMissingPackage(t *testing.T) {
	const headcrab = "@clawcrew/headcrab"
	npm.Refuse(platformPackageOf(headcrab))
	j.openClaw(t, "plugins", "install", "npm:"+headcrab, "--force", "--accept-capabilities")
	npm.Refuse("")

	_, stderr, status := shell(t, j.Env, j.Dir, "openclaw headcrab doctor")
	line := "headcrab: the package " + platformPackageOf(headcrab) + ", which has the binary, is missing; run `([^`]+)`"
	advice := regexp.MustCompile(line).FindStringSubmatch(stderr)
	if status != 126 || advice == nil {
		t.Fatalf("status %d: %s", status, stderr)
	}
	// The next stage shows that the advice has helped.
	if _, stderr, status := shell(t, j.Env, j.Dir, advice[1]); status != 0 {
		t.Fatal(stderr)
	}
}

func (j *journey) otherPluginsWork(t *testing.T) {
	j.openClaw(t, "headcrab", "doctor", "--fix")
	suite.Must(t, j.WaitLog(t.Context(), "hot reload applied (plugins.entries.delegate-mode-enforcer.", 1))
	suite.Must(t, j.Install(t.Context(), "npm:@clawcrew/spawn-agent"))
	turn, err := j.Play(
		t.Context(),
		"agent:main:direct:7",
		"list the presets",
		standin.UseDeferred("agent_presets_list", gateway.Config{}),
	)
	suite.Must(t, err)
	suite.Holds(t, turn.System(), handoff.Reminder)
	suite.Holds(t, turn.Results()[0], "reviewer")
}

func (j *journey) hostHidesSecrets(t *testing.T) {
	j.Kill() // No NATS server is there.
	const block, password = entry + ".config.delegationEvents", "synthetic-password"
	suite.Must(
		t,
		j.Configure(gateway.Config{block + ".natsServers": []string{"nats://me:" + password + "@127.0.0.1:1"}}),
	)
	shown := j.openClaw(t, "config", "get", block, "--json")
	suite.Holds(t, shown, "natsServers")
	if strings.Contains(shown, password) {
		t.Errorf("the host shows %s", shown)
	}
}
