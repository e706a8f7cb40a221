package spawnagent

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/clawcrew/clawcrew/tools/e2e/suite"
	"github.com/clawcrew/clawcrew/tools/internal/standin"
)

// This runs alone, as a busy host may fail to delete a child.
func TestReviewerCannotWriteAndParentHearsBackWithItsOwnTools(t *testing.T) {
	g := shared.Get(t)
	file, parentsFile, added := unique("file"), unique("file"), newPreset(t, g, "description: New")
	task := endingTask(
		g,
		read(),
		write(file),
		deferred(write(file)),
		standin.Use("exec", object{"command": "touch " + file}),
	)
	g.Model.On(func(r standin.Request) bool { return reported(task)(r) && r.Step() == 0 },
		func(standin.Request) standin.Reply { return write(parentsFile) })

	got := accepted(t, play(t, g, "agent:main:direct:"+unique("user"), spawn("reviewer", task))[0])
	want := filepath.Join(g.PackageDir("spawnagent"), "subagents", "reviewer.md")
	if got.Agent != "reviewer" || got.ResolvedFrom != want {
		t.Errorf("got %+v, want the reviewer from %s", got, want)
	}
	child := readOnly(t, g, task, file)
	suite.Holds(t, child.Prompt(), "[Headcrab handoff]")
	suite.Holds(t, child.System(), "You review code.")
	wantTools := []string{
		"ls",
		"read",
		"tool_call",
		"tool_describe",
		"tool_search",
		"workspace_git",
		"workspace_search",
	}
	if diff := cmp.Diff(wantTools, slices.Sorted(maps.Keys(child.Tools))); diff != "" {
		t.Errorf("the reviewer's tools (-want +got):\n%s", diff)
	}
	defaults := object{
		"label": "reviewer: " + task, "agentId": "main", "mode": "run", "thread": false,
		"cleanup": "delete", "sandbox": "inherit", "context": "isolated",
	}
	if diff := cmp.Diff(defaults, reachedHost(t, g, task)); diff != "" {
		t.Errorf("sessions_spawn (-want +got):\n%s", diff)
	}
	eventually(t, "the parent to write on hearing back", func() bool { return wrote(g, parentsFile) })
	// The coding profile is on, and the tool is in plain sight.
	suite.Holds(t, g.Model.Requests.All(reported(task))[0].Tools["spawn_agent"], "- coder: ", "- reviewer: ", added)
	eventually(
		t,
		"the deleted child's binding to go",
		func() bool { return stored(g, "bindings", got.ChildSessionKey) == nil },
	)
}

func TestEveryFieldReachesTheHost(t *testing.T) {
	t.Parallel()
	g := shared.Get(t)
	name := newPreset(
		t,
		g,
		"model: Opus\nthinking: high\ntimeoutSeconds: 600\nmode: session\ncleanup: keep\nsandbox: inherit",
	)
	task := newTask(g, deferred(standin.Use("probe_echo", object{})))
	got := accepted(
		t,
		play(t, g, newSession(), standin.Use("spawn_agent", object{"agent": name, "task": task, "label": "my label", "mode": "run"}))[0],
	)

	want := object{
		"label": "my label", "agentId": "main", "model": "mock/other", "thinking": "high", "runTimeoutSeconds": 600.0,
		"mode": "run", "thread": false, "cleanup": "keep", "sandbox": "inherit", "context": "isolated",
	}
	if diff := cmp.Diff(want, reachedHost(t, g, task)); diff != "" {
		t.Errorf("sessions_spawn (-want +got):\n%s", diff)
	}
	child := atStep(t, g, task, 1)
	suite.Holds(t, string(child.Body), `"model":"other"`)
	suite.Holds(t, child.Results()[0], "echo answers") // A preset with no limits has other plugins' tools.
	session := sessionEntry(t, g, got.ChildSessionKey, nil)
	if session["label"] != "my label" || session["thinkingLevel"] != "high" {
		t.Errorf("the session has the label %v and thinks %v", session["label"], session["thinkingLevel"])
	}
	if got.Warnings != nil {
		t.Errorf("warnings: %q", got.Warnings)
	}
}

func TestEveryProfileButMinimalOffersBothTools(t *testing.T) {
	t.Parallel()
	g := shared.Get(t)
	for agent, want := range map[string]bool{"main": true, "chatty": true, "whole": true, "bare": false} {
		last, err := g.Play(t.Context(), "agent:"+agent+":"+unique("parent"), unique("turn"),
			standin.UseDeferred("agent_presets_list", object{"query": "coder"}))
		suite.Must(t, err)
		_, spawns := last.Tools["spawn_agent"]
		if lists := strings.Contains(last.Results()[0], "coder.md"); spawns != want || lists != want {
			t.Errorf("%s sees spawn_agent: %t; its list is %q", agent, spawns, last.Results())
		}
	}
}

func TestTimeoutEndsTheChild(t *testing.T) {
	t.Parallel()
	g := shared.Get(t)
	task, _ := pausedTask(t, g)
	accepted(t, play(t, g, newSession(), spawn(newPreset(t, g, "timeoutSeconds: 1"), task))[0])
	heard, err := g.Model.Requests.Wait(t.Context(), "the parent to hear back", reported(task))
	suite.Must(t, err)
	if !regexp.MustCompile(`status: (timed out|timeout)`).MatchString(heard.Prompt()) {
		t.Errorf("the parent heard: %s", heard.Prompt())
	}
}

func TestSessionModeBindsAThreadAndKeepsItsLimits(t *testing.T) {
	t.Parallel()
	g := shared.Get(t)
	name, words, task := newPreset(t, g, "mode: session\ntools: Read"), unique("turn"), unique("task")
	g.Model.Script(task, standin.Say("ready for "+name))
	// A spawn of another preset is left pending under the same label.
	pendingSpawn := func(preset string) standin.Reply {
		return standin.Use("spawn_agent", object{"agent": preset, "task": task, "label": name})
	}
	g.Model.Script(words, together(pendingSpawn(name), pendingSpawn(newPreset(t, g, "mode: session\ntools: []"))))
	// On Telegram only the host's own tool can bind a thread, so the model is asked to call it.
	g.Model.On(
		func(r standin.Request) bool { return standin.Prompted(words)(r) && r.Step() == 1 },
		func(r standin.Request) standin.Reply {
			var pending struct{ Next object }
			_ = json.Unmarshal([]byte(r.Results()[0]), &pending) // The results are checked below.
			return standin.UseDeferred("sessions_spawn", pending.Next)
		},
	)
	g.Telegram.DM(chatUser, words)
	results := atStep(t, g, words, 2).Results()
	suite.Holds(t, results[0], `"status": "pending"`, `"mode": "session"`, `"thread": true`)
	suite.Holds(t, results[0]+results[1], `"label": "`+name+`"`, `"label": "`+name+` (2)"`)
	suite.Holds(t, results[2], `"status": "accepted"`, `"mode": "session"`)
	_, err := g.Telegram.Posts.Wait(t.Context(), "the child to speak in the chat", standin.Saying("ready for "+name))
	suite.Must(t, err)

	file := unique("file")
	followUp := endingTask(g, read(), write(file))
	g.Telegram.DM(chatUser, followUp)
	suite.Holds(t, readOnly(t, g, followUp, file).System(), promptOf(name))
}

func TestSpawnsThatCannotWorkSayWhy(t *testing.T) {
	t.Parallel()
	g := shared.Get(t)
	lacking, broken := newPreset(t, g, "model: mock/absent"), newPreset(t, g, "tools:\n  denny: [exec]")
	task := unique("task")
	cases := []struct {
		call standin.Reply
		want []string
	}{
		{spawn("reviwr", task), []string{"nearest are: reviewer"}},
		{spawn(lacking, task), []string{lacking, "mock/absent", "modelAliases"}},
		{spawn(broken, task), []string{broken + ".md:4", "denny"}},
		{spawn(newPreset(t, g, "disable: true"), task), []string{"disable: true", "not offered"}},
		{
			standin.Use("spawn_agent", object{"agent": "coder", "task": task, "cwd": "absent"}),
			[]string{"cwd must be a folder that exists"},
		},
		{spawn(newPreset(t, g, "sandbox: require"), task), []string{"refused", "sandbox"}},
		{spawn(newPreset(t, g, "model: mock/foreign"), task), []string{"elsewhere runtime"}},
		{
			standin.Use("spawn_agent", object{"agent": "coder", "task": task, "mode": "session", "thread": false}),
			[]string{"needs a thread"},
		},
	}
	var calls []standin.Reply
	for _, c := range cases {
		calls = append(calls, c.call)
	}
	session := newSession()
	for i, result := range play(t, g, session, calls...) {
		suite.Holds(t, result, cases[i].want...)
	}
	outside, err := g.Invoke(t.Context(), session, "spawn_agent", object{"agent": "coder", "task": task})
	suite.Must(t, err)
	suite.Holds(t, outside.Text, "from an agent's turn")
	ran := g.Model.Requests.All(standin.Prompted(task))
	left := stored(g, "intents", session)
	if len(ran)+len(left) > 0 {
		t.Errorf("%d children ran, and the intents %q were left", len(ran), left)
	}
}

func TestClaudeCodeFileRunsOnTheParentsModelWithAWarning(t *testing.T) {
	t.Parallel()
	g := shared.Get(t)
	name, file := unique("preset"), unique("file")
	writeFile(t, filepath.Join(g.Workspace, ".claude", "agents", "audit.md"),
		"---\nname: "+name+"\ndescription: Use for audits: reads\ntools: Read, Grep, Skill\nmodel: sonnet\n---\nAudit.")
	task := newTask(g, read(), write(file))
	got := accepted(t, play(t, g, newSession(), spawn(name, task))[0])
	suite.Holds(t, strings.Join(got.Warnings, "\n"), `no model named "sonnet"`, "modelAliases", `"Skill"`)
	if child := readOnly(t, g, task, file); child.Model != "parent" {
		t.Errorf("the child ran on %s", child.Model)
	}
}

func TestListPagesAndShowsAnEditAtOnce(t *testing.T) {
	t.Parallel()
	g := shared.Get(t)
	topic := unique("topic")
	first, second := newPreset(t, g, "description: "+topic+"\ntools: Read"), newPreset(t, g, "description: "+topic)
	lower := filepath.Join(g.StateDir, "subagents", first+".md")
	writeFile(t, lower, "---\nname: "+first+"\n---\n")
	list := func() (listing struct {
		Agents         []object
		Total, Omitted int
		Overridden     []struct{ Source string }
	}, text string,
	) {
		result, err := g.Invoke(
			t.Context(),
			"agent:main:main",
			"agent_presets_list",
			object{"query": topic, "limit": 1},
		)
		suite.Must(t, err)
		suite.Must(t, json.Unmarshal([]byte(result.Text), &listing))
		return listing, result.Text
	}
	page, text := list()
	if page.Total != 2 || page.Omitted != 1 || len(page.Agents) != 1 ||
		page.Agents[0]["source"] != presetPath(g, first) ||
		page.Overridden[0].Source != lower {
		t.Errorf("got %s", text)
	}
	writeFile(t, presetPath(g, first), "---\nname: "+first+"\ntools:\n---\n")
	page, text = list()
	if page.Total != 1 || page.Agents[0]["name"] != second || !strings.Contains(text, "tools has no value") {
		t.Errorf("after the edit, got %s", text)
	}
}

func TestUnknownArgumentsAreNamedBesideTheAnswer(t *testing.T) {
	t.Parallel()
	g := shared.Get(t)
	list := func(args object) standin.Reply { return standin.UseDeferred("agent_presets_list", args) }
	results := play(t, g, newSession(),
		list(object{"query": "bundled nothing"}), list(object{"query": "bundled nothing", "dependsOn": []string{"a"}}),
		standin.Use("spawn_agent", object{"agent": "absent", "task": "t", "Model": "m", "after": 1}))
	if strings.Contains(results[0], "Ignored") {
		t.Errorf("with no unknown argument: %s", results[0])
	}
	suite.Holds(t, results[1], `no such parameter: \"dependsOn\". Its parameters are: query, limit, offset.`)
	suite.Holds(t, results[2], "there is no preset named", `no such parameter: "Model", "after".`)

	var deferred struct {
		Result struct{ Content []struct{ Text string } }
	}
	suite.Must(t, json.Unmarshal([]byte(results[1]), &deferred))
	if blocks := deferred.Result.Content; len(blocks) != 2 || !json.Valid([]byte(blocks[0].Text)) {
		t.Errorf("want the answer as JSON, and then the note: %q", blocks)
	}
}
