package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/outbox"
	"github.com/clawcrew/clawcrew/core/roster"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/chatroute"
)

// Served returns the agent that the worker service wakes for each worker. Its
// error names the agents that it cannot serve, and the others are served all the same.
func (c *Config) Served() (map[string]string, error) {
	agents := map[string]string{}
	if c.Worker == nil {
		return agents, nil
	}
	const (
		unbound = "delegationEvents names the agent %q, which workerAgentIds does not bind to a worker"
		twice   = "delegationEvents names both %q and %q, which workerAgentIds binds to the one worker %q"
	)
	var faults []error
	for _, agent := range append(strings.Fields(c.Worker.AgentID), c.Worker.AgentIDs...) {
		worker := c.WorkerAgentIDs[agent]
		switch {
		case worker == "":
			faults = append(faults, fmt.Errorf(unbound, agent))
		case agents[worker] != "" && agents[worker] != agent:
			faults = append(faults, fmt.Errorf(twice, agents[worker], agent, worker))
		default:
			agents[worker] = agent
		}
	}
	return agents, errors.Join(faults...)
}

// WorkerSubjects returns the NATS subjects of all the workers that are served.
func (c *Config) WorkerSubjects() (subjects []string) {
	for _, worker := range c.Team().Served {
		subjects = append(subjects, outbox.WorkerSubjects(c.Worker.Prefix, worker)...)
	}
	return subjects
}

// Team returns what the ledger needs of the config.
func (c *Config) Team() roster.Team {
	served, _ := c.Served() // The service and doctor report the error.
	team := roster.Team{
		Workers:  map[string]string{},
		Served:   slices.Sorted(maps.Keys(served)),
		Projects: map[string]roster.Project{},
		Models:   c.models,
	}
	for _, agent := range slices.Sorted(maps.Keys(c.WorkerAgentIDs)) {
		team.Workers[c.WorkerAgentIDs[agent]] = agent
	}
	maps.Copy(team.Workers, served)
	for name, p := range c.Projects {
		team.Projects[name] = roster.Project{
			Repo:         p.dir(),
			MaxTokens:    p.MaxTokens,
			MaxCost:      p.MaxCost,
			MaxPlanCost:  p.MaxPlanCost,
			EscalateTo:   p.EscalateTo,
			ApprovePlans: p.ApprovePlans,
			PullRequests: p.PullRequests != nil,
		}
	}
	if home, named := chatroute.Named(c.HomeChat); named {
		team.Home = &home
	}
	return team
}

// Agent returns an agent as the actor that the config makes it.
func (c *Config) Agent(id string) task.Actor {
	actor := task.Actor{Name: id, Agent: true, Worker: c.WorkerAgentIDs[id]}
	if id == "" {
		return actor
	}
	if actor.Worker != "" {
		actor.Roles = append(actor.Roles, task.AsWorker)
	}
	if slices.Contains(c.ReviewerAgentIDs, id) {
		actor.Roles = append(actor.Roles, task.AsReviewer)
	}
	if slices.Contains(c.PMAgentIDs, id) {
		actor.Roles = append(actor.Roles, task.AsPM)
	}
	return actor
}

// Sender returns a person in a chat as the actor that the config makes them.
func (c *Config) Sender(channel, id string) task.Actor {
	actor := task.Actor{Name: channel + ":" + id, Worker: id}
	if channel != "" && id != "" && slices.Contains(c.ReviewerSenderIDs, actor.Name) {
		actor.Roles = []task.Role{task.AsApprover}
	}
	return actor
}
