package setup

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/propose"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config/local"
	"github.com/clawcrew/clawcrew/fleetmind/internal/taskgit"
)

const (
	pluginID    = "fleetmind-delegation"
	pluginEntry = "plugins.entries." + pluginID
	// Backend is the name of our sandbox backend, as the plugin's JavaScript registers it.
	Backend = "fleetmind"
	// ConfigPath is where the host keeps the plugin's config.
	ConfigPath = pluginEntry + ".config"
	// ModelGrantPath is where the host keeps which models the plugin may give its runs.
	ModelGrantPath = pluginEntry + ".subagent"
)

// change is one setting, as `openclaw config set --batch-json` takes it.
type change struct {
	Path  string `json:"path"`
	Value any    `json:"value"`
	// topic is the heading that it is listed under.
	topic string
}

type object = map[string]any

// planner lists what a config lacks. It changes only what a flag names, and takes away only
// what setup has given an agent for a runtime that the agent has left.
type planner struct {
	*Options
	gateway *Gateway
	have    *config.Config
	dir     local.Dir
	out     io.Writer
	answers *bufio.Reader

	// name names the project.
	name         string
	pm, reviewer string
	workers      []string
	unconfined   bool
	openNetwork  bool
	// added are the agents that the changes make.
	added []string
	// notes say what setup has changed before, and kept is the host's config. Both lose the grants that are withdrawn.
	notes []local.Setting
	kept  object
	// topic is the heading for the changes that are planned next.
	topic   string
	changes []change
	// branchFrom is set if the project's branch has yet to be made, from this one.
	branchFrom *taskgit.Repo
}

// plan lists the changes that give the team its project.
func (p *planner) plan(ctx context.Context) error {
	if err := p.checkBudgets(); err != nil {
		return err
	}
	if err := p.chooseRoles(); err != nil {
		return err
	}
	notes, err := p.noted()
	if err != nil {
		return err
	}
	p.notes = notes
	p.kept = p.settings()
	name, err := p.projectName()
	if err != nil {
		return err
	}
	p.name = name
	project, err := p.project(ctx)
	if err != nil {
		return err
	}
	p.unconfined = project.Unconfined
	p.openNetwork = project.OpenNetwork
	p.planAgents(project.Reviewer)
	p.planHost()
	p.planBindings()
	p.planGrants()
	p.planTeam()
	p.planProject(project)
	return nil
}

func (p *planner) planHost() {
	p.topic = "OpenClaw must not tell the planning agent to give the team's work to subagents"
	if p.gateway.UrgesSubagents(p.pm) {
		p.set(at("agents.entries", p.pm, "subagents", "delegationMode"), nil, "suggest")
	}
	p.topic = "OpenClaw must not write its starter files, such as SOUL.md, into a task's folder"
	p.set("agents.defaults.skipBootstrap", p.gateway.SkipBootstrap.On, true)
}

func (p *planner) planBindings() {
	p.topic = "Bindings, which send each chat to an agent"
	agent := cmp.Or(p.gateway.DefaultAgent(), p.pm)
	for i, channel := range p.gateway.Unbound() {
		place := len(p.gateway.Routes) + i
		p.set(fmt.Sprintf("bindings[%d]", place), nil, catchAll(agent, channel))
	}
}

func catchAll(agent, channel string) Binding {
	return Binding{AgentID: agent, Match: object{"channel": channel, "accountId": "*"}}
}

func (p *planner) planGrants() {
	p.topic = "Grants, to see conversations and add to prompts"
	hooks := p.gateway.Plugins.Entries[pluginID].Hooks
	p.set(pluginEntry+".hooks.allowConversationAccess", hooks.AllowConversationAccess.On, true)
	p.set(pluginEntry+".hooks.allowPromptInjection", !hooks.AllowPromptInjection.Off, true)
}

func (p *planner) planTeam() {
	p.topic = "The team"
	have := p.have
	p.set(ConfigPath+".pmAgentIds", have.PMAgentIDs, propose.Union(have.PMAgentIDs, p.pm))
	p.planWorkerService()
	if have.PM == nil || len(have.Projects) == 0 {
		p.set(ConfigPath+".terminalEvents.wakePm", have.PM != nil && have.PM.WakePM, true)
	}
	approvers := propose.Union(have.ReviewerSenderIDs, p.Approvers...)
	p.set(ConfigPath+".reviewerSenderIds", have.ReviewerSenderIDs, approvers)
	firstApprover := slices.Concat(p.Approvers, have.ReviewerSenderIDs)[0] // chooseRoles has made sure of one.
	p.set(ConfigPath+".homeChat", have.HomeChat, cmp.Or(have.HomeChat, firstApprover))
	p.planDayBudget()
}

// planWorkerService gives each worker's agent its worker id, and has this gateway wake it.
func (p *planner) planWorkerService() {
	have := p.have
	served, _ := have.Served() // Doctor reports the agents that cannot be served.
	var woken []string
	if have.Worker != nil {
		woken = have.Worker.AgentIDs
	}
	toWake := woken
	for _, agent := range p.workers {
		worker := cmp.Or(have.WorkerAgentIDs[agent], agent)
		p.set(at(ConfigPath+".workerAgentIds", agent), have.WorkerAgentIDs[agent], worker)
		if served[worker] == "" {
			toWake = propose.Union(toWake, agent)
		}
	}
	p.set(ConfigPath+".delegationEvents.agentIds", woken, toWake)
}

// planProject sets each key of the project that differs. It goes by the struct's fields, so a new key needs no code.
func (p *planner) planProject(project config.Project) {
	p.topic = "The project " + p.name
	before := reflect.ValueOf(p.have.Projects[p.name])
	after := reflect.ValueOf(project)
	for _, field := range reflect.VisibleFields(after.Type()) {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		have := before.FieldByIndex(field.Index).Interface()
		want := after.FieldByIndex(field.Index).Interface()
		p.set(at(ConfigPath+".projects", p.name, key), have, want)
	}
}

// set plans a change, unless the setting has the wanted value already.
func (p *planner) set(path string, have, want any) {
	same := reflect.DeepEqual(have, want)
	if list, ok := have.([]string); ok {
		same = slices.Equal(list, want.([]string)) // No list and an empty one are the same.
	}
	if list, ok := have.([]int); ok {
		same = slices.Equal(list, want.([]int))
	}
	if !same {
		p.changes = append(p.changes, change{Path: path, Value: want, topic: p.topic})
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
