package setup

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/propose"
	"github.com/clawcrew/clawcrew/core/text"
)

const (
	defaultWorkers = 2
	maxWorkers     = 64
)

var sender = regexp.MustCompile(`^[a-z][a-z0-9_-]*:\S+$`)

// chooseRoles names the agents that plan, work and review. Those that have a role keep it.
func (p *planner) chooseRoles() error {
	for _, approver := range p.Approvers {
		if !sender.MatchString(approver) {
			return fmt.Errorf("--approver %q is not channel:id, such as telegram:123456", approver)
		}
	}
	approvers := propose.Union(p.have.ReviewerSenderIDs, p.Approvers...)
	if len(approvers) == 0 {
		return errors.New(
			"say who signs work off, with --approver channel:id, such as telegram:123456; /whoami in your chat gives the id",
		)
	}
	p.chooseReviewer()
	return cmp.Or(p.choosePM(approvers[0]), p.chooseWorkers())
}

func (p *planner) choosePM(approver string) error {
	channel, _, _ := strings.Cut(approver, ":")
	g := p.gateway
	if p.pm = p.PM; p.pm == "" {
		p.pm = g.FirstOf(
			append(slices.Clone(p.have.PMAgentIDs), g.agentFor(channel, "default"), g.DefaultAgent(), "main")...)
	}
	if !g.Has(p.pm) {
		return fmt.Errorf("say which agent plans the work, with --pm and one of: %s", strings.Join(g.AgentIDs(), ", "))
	}
	return nil
}

func (p *planner) chooseWorkers() error {
	p.workers = slices.Sorted(maps.Values(p.have.Team().Workers))
	wanted := cmp.Or(len(p.workers), defaultWorkers)
	if p.Workers != nil {
		if wanted = *p.Workers; wanted < 1 || wanted > maxWorkers {
			return fmt.Errorf("--workers is %d, and must be from 1 to %d", wanted, maxWorkers)
		}
	}
	if wanted < len(p.workers) {
		return fmt.Errorf(
			"the team has %s, and setup takes none away; leave --workers out, or edit %s.workerAgentIds",
			text.Count(len(p.workers), "worker"),
			ConfigPath,
		)
	}
	for n := 1; len(p.workers) < wanted; n++ {
		if id := fmt.Sprint("worker-", n); p.free(id) {
			p.workers = append(p.workers, id)
		}
	}
	return nil
}

func (p *planner) chooseReviewer() {
	for _, name := range slices.Sorted(maps.Keys(p.have.Projects)) {
		p.reviewer = cmp.Or(p.reviewer, p.have.Projects[name].Reviewer)
	}
	for n := 1; p.reviewer == ""; n++ {
		if id := strings.TrimSuffix(fmt.Sprint("reviewer-", n), "-1"); p.free(id) {
			p.reviewer = id
		}
	}
}

// free reports whether a name is no agent's and no worker's, so that none of the user's own is taken over.
func (p *planner) free(id string) bool {
	return !p.gateway.Has(id) && p.have.WorkerAgentIDs[id] == "" && p.have.Team().Workers[id] == ""
}
