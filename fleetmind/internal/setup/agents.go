package setup

import (
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/propose"
	"github.com/clawcrew/clawcrew/core/toolpolicy"
)

const codeTool = "fleetmind_code_read"

// reviewerTools can read and search, and give a verdict.
var reviewerTools = []string{"read", "ls", codeTool, "fleetmind_task_review"}

// unrelatedTools lists the tools of the coding profile that no task needs. Each would cost tokens in every call.
var unrelatedTools = strings.Fields(`
	skill_workshop group:memory group:ui group:automation image_generate music_generate video_generate
	sessions sessions_list sessions_history sessions_search sessions_send session_status conversations_*
	github_* *_goal suggest_task dismiss_task secrets code_execution x_search progress_card`)

// planAgents makes the agents that are missing, and gives each the settings that its role needs.
func (p *planner) planAgents(reviewer string) {
	p.topic = "Agents"
	for _, worker := range p.workers {
		p.planWorker(worker)
	}
	if reviewer != "" {
		p.planReviewer(reviewer)
	}
	p.planPMTools()
}

func (p *planner) planWorker(id string) {
	p.withdraw(id, p.obsoleteForWorker(id))
	agent := p.agent(id)
	policy := p.gateway.Agents.Entries[id].Tools
	if !p.gateway.Has(id) {
		policy.Deny = unrelatedTools
	}
	var needs []Need
	if p.choosesSandboxOf(id) && p.suitsOurSandbox(agent) {
		needs = sandboxNeeds(agent, "")
		agent.Sandbox = Backend
	} else {
		needs = p.leaveDefaultSandbox(id)
	}
	needs = append(needs, p.gateway.WorkerNeeds(agent, policy, !p.unconfined)...)
	p.equip(id, object{"profile": "coding", "deny": unrelatedTools}, needs)
	p.warnOfSandbox(id, needs)
}

func (p *planner) planReviewer(id string) {
	p.withdraw(id, p.obsoleteForReviewer(id))
	policy := p.gateway.Agents.Entries[id].Tools
	if !p.gateway.Has(id) {
		policy.Allow = reviewerTools
	}
	needs := append(p.leaveDefaultSandbox(id), ReviewerNeeds(p.agent(id), policy)...)
	p.equip(id, object{"profile": "coding", "allow": reviewerTools}, needs)
	p.warnOfSandbox(id, needs)
}

// choosesSandboxOf reports whether an agent's sandbox is setup's to choose: the agent is its own, and has none named.
func (p *planner) choosesSandboxOf(id string) bool {
	return !p.gateway.Has(id) || (p.made(id) && !p.hasSandboxBlock(id))
}

// suitsOurSandbox reports whether a worker is better off with our backend. A runtime that nothing else can confine
// also gets the project's PATH in no other way, so it has the backend even in an unconfined project.
func (p *planner) suitsOurSandbox(agent Agent) bool {
	if agent.needsSandbox() {
		return runtime.GOOS != "windows"
	}
	return !p.unconfined && !agent.IgnoresSandbox()
}

// leaveDefaultSandbox keeps an agent of setup's own out of the gateway's default sandbox, if it cannot work there.
func (p *planner) leaveDefaultSandbox(id string) []Need {
	hasDefault := p.gateway.Runs[""].Sandbox != ""
	if !hasDefault || !p.agent(id).IgnoresSandbox() || !p.choosesSandboxOf(id) {
		return nil
	}
	return []Need{{Path: sandboxPath, Value: noSandbox}}
}

// warnOfSandbox tells the person of a sandbox that will keep an agent from working, and that setup leaves alone.
func (p *planner) warnOfSandbox(id string, needs []Need) {
	agent := p.agent(id)
	if !p.hasSandboxBlock(id) {
		agent.Sandbox = p.gateway.Runs[""].Sandbox
	}
	for _, need := range needs {
		if slices.Equal(need.Path, sandboxPath) {
			agent.Sandbox = ""
		}
	}
	if problem, fix := agent.SandboxConflict(id); problem != "" {
		fmt.Fprintf(p.out, "Warning: %s. To mend that: %s\n", problem, fix)
	}
}

// planPMTools opts the PM in to our tools. An allow or deny list is the operator's decision, and is left to doctor.
func (p *planner) planPMTools() {
	policy := p.gateway.Agents.Entries[p.pm].Tools
	create := toolpolicy.Tool{Name: "fleetmind_task_create", Plugin: pluginID, Optional: true}
	cause := p.gateway.Judge(p.pm, create).Cause
	lacksOptIn := cause == toolpolicy.NotInProfile || cause == toolpolicy.NotOptedIn
	if !lacksOptIn || len(policy.Allow) > 0 {
		return
	}
	if policy.AlsoAllow == nil { // An agent's list replaces the gateway's.
		policy.AlsoAllow = p.gateway.Tools.AlsoAllow
	}
	p.set(at("agents.entries", p.pm, "tools", "alsoAllow"), nil, propose.Union(policy.AlsoAllow, pluginID))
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

// equip gives an agent what it needs. An agent that is not there yet is made, with the tools and no skills.
func (p *planner) equip(id string, tools object, needs []Need) {
	if id == p.pm || slices.Contains(p.added, id) {
		return // The PM is the person's own agent, and a second role does not change it.
	}
	if p.gateway.Has(id) {
		for _, need := range needs {
			p.set(need.At(id), nil, need.Value)
		}
		return
	}
	entry := object{"tools": tools, "skills": []string{}}
	for _, need := range needs {
		need.put(entry)
	}
	if model := p.gateway.OwnModels[p.pm]; model != nil { // The PM's model is known to work.
		entry["model"] = model
	}
	p.added = append(p.added, id)
	p.set(at("agents.entries", id), nil, entry)
}
