package setup

import (
	"github.com/clawcrew/clawcrew/core/propose"
	"github.com/clawcrew/clawcrew/core/toolpolicy"
	"slices"
	"strings"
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
func (p *planner) planAgents(reviewer string, sandboxWorks bool) {
	p.topic = "Agents"
	for _, worker := range p.workers {
		p.planWorker(worker, sandboxWorks)
	}
	if reviewer != "" {
		p.planReviewer(reviewer)
	}
	p.planPMTools()
}

// planWorker puts a new worker in our sandbox, if that can be used.
func (p *planner) planWorker(id string, sandboxWorks bool) {
	agent := p.agent(id)
	policy := p.gateway.Agents.Entries[id].Tools
	isNew := !p.gateway.Has(id)
	if isNew {
		policy.Deny = unrelatedTools
	}
	needs := p.gateway.WorkerNeeds(agent, policy, !p.unconfined)
	if isNew && sandboxWorks && !agent.ignoresSandbox() {
		needs = append(needs, sandboxNeeds(agent, "")...)
	}
	p.equip(id, object{"profile": "coding", "deny": unrelatedTools}, needs)
}

func (p *planner) planReviewer(id string) {
	policy := p.gateway.Agents.Entries[id].Tools
	if !p.gateway.Has(id) {
		policy.Allow = reviewerTools
	}
	p.equip(id, object{"profile": "coding", "allow": reviewerTools}, ReviewerNeeds(p.agent(id), policy))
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
