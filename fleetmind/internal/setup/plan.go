package setup

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/budget"
	"github.com/clawcrew/clawcrew/core/propose"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/core/toolpolicy"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config/local"
	"github.com/clawcrew/clawcrew/fleetmind/internal/taskgit"
)

const (
	pluginID    = "fleetmind-delegation"
	pluginEntry = "plugins.entries." + pluginID
	// Backend is the name of our sandbox backend, as confine.js registers it.
	Backend = "fleetmind"
	// ConfigPath is where the host keeps the plugin's config.
	ConfigPath = pluginEntry + ".config"
)

// The budgets that a new team gets. In tokens, an ordinary task of 150 calls with 100,000 each must fit, since cached ones count in full.
var (
	taskBudget = budget.Budget{Tokens: 20_000_000, Cost: 15}
	planBudget = budget.Budget{Cost: 75}
	dayBudget  = budget.Budget{Tokens: 200_000_000, Cost: 150}
)

// budget returns what the flags ask for, over what there is. With neither, it proposes money where the prices are known.
func (p *planner) budget(flags, have, usual budget.Budget) budget.Budget {
	switch b := flags.Or(have); {
	case b.IsSet():
		return b
	case p.priced():
		return budget.Budget{Cost: usual.Cost}
	}
	return budget.Budget{Tokens: usual.Tokens}
}

// reviewerTools can read and search, and give a verdict.
var reviewerTools = []string{"read", "ls", codeTool, "fleetmind_task_review"}

const codeTool = "fleetmind_code_read"

// unrelatedTools are those of the coding profile that no task needs. Each would cost tokens in every call.
var unrelatedTools = strings.Fields(
	`skill_workshop group:memory group:ui group:automation image_generate music_generate video_generate
	sessions sessions_list sessions_history sessions_search sessions_send session_status conversations_* github_* *_goal suggest_task dismiss_task
	secrets code_execution x_search progress_card`,
)

// change is one setting, as `openclaw config set --batch-json` takes it.
type change struct {
	Path  string `json:"path"`
	Value any    `json:"value"`
	// topic is the heading that it is listed under.
	topic string
}

type object = map[string]any

// planner lists what a config lacks. It takes nothing away, and changes only what a flag names.
type planner struct {
	*Options
	gateway *Gateway
	have    *config.Config
	dir     local.Dir
	out     io.Writer
	answers *bufio.Reader

	// name is the project's.
	name         string
	pm, reviewer string
	workers      []string
	unconfined   bool
	// added are the agents that the changes make.
	added   []string
	topic   string
	changes []change
	// branchFrom is set if the project's branch has yet to be made, from this one.
	branchFrom *taskgit.Repo
}

// plan lists the changes that give the team its project.
func (p *planner) plan(ctx context.Context, out io.Writer) (err error) {
	if min(p.MaxTokens, p.MaxTokensPerDay) < 0 || min(p.MaxCost, p.MaxPlanCost, p.MaxCostPerDay) < 0 {
		return errors.New("a budget cannot be negative")
	}
	if err := p.chooseRoles(); err != nil {
		return err
	}
	if p.name, err = p.projectName(); err != nil {
		return err
	}
	project, err := p.project(ctx, out)
	if err != nil {
		return err
	}
	p.unconfined = project.Unconfined
	p.planAgents(
		project.Reviewer,
		!p.unconfined && project.Open(p.name, p.dir).Access.MissingProgram(ctx, "python3") == "",
	)
	p.planHost()
	p.planBindings()
	p.planGrants()
	p.planTeam()
	p.planProject(project)
	return nil
}

// planAgents gives new workers our sandbox if it can be used. The host's file tools need Python there.
func (p *planner) planAgents(reviewer string, sandbox bool) {
	p.topic = "Agents"
	g := p.gateway
	for _, worker := range p.workers {
		a := p.agent(worker)
		own := g.Agents.Entries[worker].Tools
		if !g.Has(worker) {
			own.Deny = unrelatedTools
		}
		needs := g.WorkerNeeds(a, own, !p.unconfined)
		if sandbox && !g.Has(worker) && !a.ignoresSandbox() {
			needs = append(needs, sandboxNeeds(a, "")...)
		}
		p.equip(worker, object{"profile": "coding", "deny": unrelatedTools}, needs)
	}
	if own := g.Agents.Entries[reviewer].Tools; reviewer != "" {
		if !g.Has(reviewer) {
			own.Allow = reviewerTools
		}
		p.equip(reviewer, object{"profile": "coding", "allow": reviewerTools}, ReviewerNeeds(p.agent(reviewer), own))
	}
	own := p.gateway.Agents.Entries[p.pm].Tools
	cause := p.gateway.Judge(
		p.pm,
		toolpolicy.Tool{Name: "fleetmind_task_create", Plugin: pluginID, Optional: true},
	).Cause
	// An allow or deny list is the operator's decision, and is left to doctor.
	if (cause == toolpolicy.NotInProfile || cause == toolpolicy.NotOptedIn) && len(own.Allow) == 0 {
		if own.AlsoAllow == nil { // An agent's list replaces the gateway's.
			own.AlsoAllow = p.gateway.Tools.AlsoAllow
		}
		p.set(at("agents.entries", p.pm, "tools", "alsoAllow"), nil, propose.Union(own.AlsoAllow, pluginID))
	}
}

// agent says how an agent runs, or will once it is made.
func (p *planner) agent(id string) Agent {
	if p.gateway.Has(id) {
		return p.gateway.Runs[id]
	}
	a := p.gateway.Runs[""]
	if p.gateway.OwnModels[p.pm] != nil {
		a.Models = p.gateway.Runs[p.pm].Models
	}
	return a
}

// priced reports whether the host has a price for every model that the team's tasks run on.
func (p *planner) priced() bool {
	return !slices.ContainsFunc(
		append(slices.Clone(p.workers), p.reviewer),
		func(id string) bool { return !p.agent(id).priced() },
	)
}

// equip gives an agent what it needs. One that is not there yet is made, with some tools and no skills.
func (p *planner) equip(id string, tools object, needs []Need) {
	entry := object{"tools": tools, "skills": []string{}}
	for _, need := range needs {
		if need.put(entry); p.gateway.Has(id) && id != p.pm {
			p.set(need.At(id), nil, need.Value)
		}
	}
	if p.gateway.Has(id) || slices.Contains(p.added, id) {
		return
	}
	if model := p.gateway.OwnModels[p.pm]; model != nil { // It is the one that is known to work.
		entry["model"] = model
	}
	p.added = append(p.added, id)
	p.set(at("agents.entries", id), nil, entry)
}

func (p *planner) planHost() {
	p.topic = "OpenClaw must not tell the planning agent to give the team's work to subagents"
	if p.gateway.UrgesSubagents(p.pm) {
		p.set(at("agents.entries", p.pm, "subagents", "delegationMode"), nil, "suggest")
	}
	p.topic = "OpenClaw must not write its starter files, such as SOUL.md, into a task's folder"
	p.set("agents.defaults.skipBootstrap", p.gateway.SkipBootstrap, true)
}

func (p *planner) planBindings() {
	p.topic = "Bindings, which send each chat to an agent"
	for i, channel := range p.gateway.Unbound() {
		p.set(
			fmt.Sprintf("bindings[%d]", len(p.gateway.Routes)+i),
			nil,
			catchAll(cmp.Or(p.gateway.DefaultAgent(), p.pm), channel),
		)
	}
}

func catchAll(agent, channel string) Binding {
	return Binding{AgentID: agent, Match: object{"channel": channel, "accountId": "*"}}
}

func (p *planner) planGrants() {
	p.topic = "Grants, to see conversations and add to prompts"
	hooks := p.gateway.Plugins.Entries[pluginID].Hooks
	p.set(pluginEntry+".hooks.allowConversationAccess", hooks.AllowConversationAccess, true)
	p.set(
		pluginEntry+".hooks.allowPromptInjection",
		hooks.AllowPromptInjection == nil || *hooks.AllowPromptInjection,
		true,
	)
}

func (p *planner) planTeam() {
	p.topic = "The team"
	have := p.have
	p.set(ConfigPath+".pmAgentIds", have.PMAgentIDs, propose.Union(have.PMAgentIDs, p.pm))
	served, _ := have.Served() // Doctor reports the agents that cannot be served.
	var woken []string
	if have.Worker != nil {
		woken = have.Worker.AgentIDs
	}
	wake := woken
	for _, agent := range p.workers {
		worker := cmp.Or(have.WorkerAgentIDs[agent], agent)
		p.set(at(ConfigPath+".workerAgentIds", agent), have.WorkerAgentIDs[agent], worker)
		if served[worker] == "" {
			wake = propose.Union(wake, agent)
		}
	}
	p.set(ConfigPath+".delegationEvents.agentIds", woken, wake)
	if have.PM == nil || len(have.Projects) == 0 {
		p.set(ConfigPath+".terminalEvents.wakePm", have.PM != nil && have.PM.WakePM, true)
	}
	p.set(
		ConfigPath+".reviewerSenderIds",
		have.ReviewerSenderIDs,
		propose.Union(have.ReviewerSenderIDs, p.Approvers...),
	)
	p.set(
		ConfigPath+".homeChat",
		have.HomeChat,
		cmp.Or(have.HomeChat, propose.Union(p.Approvers, have.ReviewerSenderIDs...)[0]),
	)
	day := p.budget(budget.Budget{Tokens: p.MaxTokensPerDay, Cost: p.MaxCostPerDay}, have.PerDay(), dayBudget)
	p.set(ConfigPath+".maxTokensPerDay", have.MaxTokensPerDay, day.Tokens)
	p.set(ConfigPath+".maxCostPerDay", have.MaxCostPerDay, day.Cost)
}

func (p *planner) planProject(project config.Project) {
	p.topic = "The project " + p.name
	before, after := reflect.ValueOf(p.have.Projects[p.name]), reflect.ValueOf(project)
	for _, field := range reflect.VisibleFields(after.Type()) {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		p.set(
			at(ConfigPath+".projects", p.name, key),
			before.FieldByIndex(field.Index).Interface(),
			after.FieldByIndex(field.Index).Interface(),
		)
	}
}

func (p *planner) set(path string, have, want any) {
	same := reflect.DeepEqual(have, want)
	if list, ok := have.([]string); ok {
		same = slices.Equal(list, want.([]string)) // No list and an empty one are the same.
	}
	if !same {
		p.changes = append(p.changes, change{path, want, p.topic})
	}
}

var plainKey = regexp.MustCompile(`^[A-Za-z][\w-]*$`)

// at returns a path in the host's notation, in which a key may hold a dot.
func at(path string, keys ...string) string {
	for _, key := range keys {
		if plainKey.MatchString(key) {
			path += "." + key
		} else {
			path += "[" + string(text.JSON(key, "")) + "]"
		}
	}
	return path
}
