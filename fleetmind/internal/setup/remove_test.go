package setup

import (
	"cmp"
	"encoding/json"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/clawcrew/clawcrew/core/runtimes"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config/local"
	"github.com/clawcrew/clawcrew/fleetmind/internal/wiring"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := cmp.Or(errs...); err != nil {
		t.Fatal(err)
	}
}

// home is a gateway's config, to which each run's changes are made as the host would make them.
type home struct {
	t      *testing.T
	state  string
	config object
	// on names the runtime of each agent that is not on the host's own. The empty id gives the default.
	on map[string]runtimes.ID
}

func (h *home) own() *config.Config {
	own, _ := lookUp(h.config, keysOf(ConfigPath))
	c, err := config.Read(&bridge.Setup{Config: text.JSON(own, "")})
	must(h.t, err)
	return c
}

func (h *home) set(path string, value any) {
	keys, block := keysOf(path), h.config
	if keys[0] == "bindings" {
		list, _ := block["bindings"].([]any)
		i, _ := strconv.Atoi(keys[1])
		list = list[:i]
		if value != nil {
			list = append(list, value)
		}
		block["bindings"] = list
		return
	}
	for _, key := range keys[:len(keys)-1] {
		if block[key] == nil {
			block[key] = object{}
		}
		block = block[key].(object)
	}
	block[keys[len(keys)-1]] = value
	if value == nil {
		delete(block, keys[len(keys)-1])
	}
}

func (h *home) patch(path string, patch object) {
	for key, value := range patch {
		if inner, isBlock := value.(object); isBlock {
			h.patch(at(path, key), inner)
		} else {
			h.set(at(path, key), value)
		}
	}
}

func (h *home) run(o Options, answer string) (out string, err error) {
	host := &bridge.Setup{
		Extra: text.JSON(
			object{
				"channels":        object{"telegram": []string{"default"}},
				"bindings":        h.config["bindings"],
				"settings":        h.config,
				"runs":            h.runs(),
				"skipBootstrap":   blockAt(h.config, keysOf("agents.defaults"))["skipBootstrap"],
				"delegationModes": object{"main": blockAt(h.config, agentKeys("main", "subagents"))["delegationMode"]},
			},
			"",
		),
	}
	must(h.t, json.Unmarshal(text.JSON(h.config, ""), &host.HostConfig))
	g, err := ReadGateway(host)
	must(h.t, err)
	log := filepath.Join(h.t.TempDir(), "log")
	g.Command = []string{"sh", "-c", `printf '%s\n' "$2 $3 $4$(cat)" >> "$0"`, log}
	var printed strings.Builder
	console := &bridge.Console{In: strings.NewReader(answer), Out: &printed}
	err = Run(h.t.Context(), &o, g, h.own(), local.In(h.state), console)
	commands, _ := os.ReadFile(log) // There is none if nothing was run.
	for line := range strings.Lines(string(commands)) {
		switch words := strings.SplitN(line, " ", 3); words[0] {
		case "set":
			for _, c := range plain[[]change](json.RawMessage(words[2])) {
				h.set(c.Path, c.Value)
			}
		case "patch":
			h.patch("", plain[object](json.RawMessage(words[2])))
		case "unset":
			h.set(words[1], nil)
		default:
			h.set(at("agents.entries", words[1]), nil)
		}
	}
	return printed.String(), err
}

func newHome(t *testing.T, repository string) (h *home, before object) {
	const start = `{"agents": {"entries": {"main": {"tools": {"profile": "coding", "alsoAllow": ["browser"]}}}, "defaults": {"skipBootstrap": false}}, "bindings": [],
		"plugins": {"entries": {"fleetmind-delegation": {"config": {"terminalEvents": {}}}}}}`
	h = &home{t: t, state: t.TempDir(), config: plain[object](json.RawMessage(start))}
	options := Options{
		Repo:      repository,
		Branch:    "team",
		Checks:    []string{"sh check.sh"},
		Approvers: []string{"telegram:1"},
		Yes:       true,
	}
	_, err := h.run(options, "")
	must(t, err)
	return h, plain[object](json.RawMessage(start))
}

func TestRemoveTakesAwayWhatSetupAddedAndKeepsAllWork(t *testing.T) {
	repository := newRepository(t)
	h, want := newHome(t, repository)
	own := h.own()
	if own.Projects["calc"].Follow != "trunk" || own.HomeChat != "telegram:1" {
		t.Errorf("the config is %+v", own)
	}
	l, _ := wiring.Ledger(own, h.state, slog.New(slog.DiscardHandler))
	defer l.Close()
	draft := task.Draft{Project: "calc", DelegatedBy: "me", DefinitionOfDone: "It works."}
	open, _, err := l.Delegate(t.Context(), task.Service(), draft)
	project := own.Repositories(local.In(h.state))["calc"]
	tip, tipErr := project.Repo.Tip(t.Context())
	must(t, err, tipErr)
	folder := project.Repo.Folder(open.ID)
	must(
		t,
		project.Repo.MakeFolder(t.Context(), &open, task.Content{Base: string(tip), Commit: string(tip)}, nil),
		os.WriteFile(filepath.Join(folder, "begun.txt"), []byte("begun"), 0o600),
	)

	// What the person has set since is theirs.
	h.set("agents.entries.main.tools.alsoAllow", []any{"browser", pluginID, "tts"})
	h.set(ConfigPath+".maxTokensPerDay", 5.0)
	kept := home{config: want}
	kept.set("agents.entries.main.tools.alsoAllow", []any{"browser", "tts"})
	kept.set(ConfigPath+".maxTokensPerDay", 5.0)

	out, err := h.run(Options{Remove: true}, "\n")
	if err == nil || !strings.Contains(out, "the agent worker-2") || len(h.own().Projects) == 0 {
		t.Errorf("with no answer: %v: %s", err, out)
	}
	out, err = h.run(Options{Remove: true}, "y\n")
	if diff := gocmp.Diff(want, h.config); err != nil || diff != "" {
		t.Errorf("%v (-want +got):\n%s%s", err, diff, out)
	}
	saved, err := exec.Command("git", "-C", repository, "show", "fleetmind/"+open.ID+":begun.txt").Output()
	_, ledgerErr := l.Get(t.Context(), open.ID)
	left, _ := filepath.Glob(local.In(h.state).Path("*", "*"))
	must(t, err, ledgerErr)
	if string(saved) != "begun" || len(left) > 0 || local.In(h.state).Paused() {
		t.Errorf("the branch has %q, and these are left: %q", saved, left)
	}
	out, _ = h.run(Options{Remove: true}, "")
	if !strings.Contains(out, "Nothing was changed") {
		t.Error(out)
	}
}

func TestRemoveKnowsATeamOfWhichSetupTookNoNotes(t *testing.T) {
	h, _ := newHome(t, newRepository(t))
	must(t, os.Remove(local.In(h.state).Path("setup.json")))
	h.set(ConfigPath+".terminalEvents.pmAgentId", "main")
	h.set(ConfigPath+".homeChat", nil)
	_, err := h.run(Options{Remove: true, Yes: true}, "")
	want := `{"agents":{"entries":{"main":{"tools":{"alsoAllow":["browser"],"profile":"coding"}}}},"bindings":[],"plugins":{"entries":{"fleetmind-delegation":{"config":{"terminalEvents":{"pmAgentId":"main"}}}}}}`
	if got := string(text.JSON(h.config, "")); err != nil || got != want {
		t.Errorf("%v: %s", err, got)
	}
}

func TestBlockThatSetupMadeGoesAlthoughTheHostShowsDefaultsInIt(t *testing.T) {
	config := plain[object](
		json.RawMessage(`{"own": 1, "terminalEvents": {"wakePm": true, "subjectPrefix": "fleetmind"}}`),
	)
	if takeBack(config, local.Setting{Keys: []string{"terminalEvents", "wakePm"}, Value: true}); len(config) != 1 {
		t.Error(config)
	}
}
