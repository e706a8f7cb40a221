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

// chooseRoles names the agents that plan, work and review. An agent that has a role keeps it.
func (p *planner) chooseRoles() error {
	for _, approver := range p.Approvers {
		if !sender.MatchString(approver) {
			return fmt.Errorf("--approver %q is not channel:id, such as telegram:123456", approver)
		}
	}
	approvers := propose.Union(p.have.ReviewerSenderIDs, p.Approvers...)
	if len(approvers) == 0 {
		return errors.New("say who signs work off, with --approver channel:id, such as telegram:123456; " +
			"/whoami in your chat gives the id")
	}
	p.chooseReviewer()
	if err := p.choosePM(approvers[0]); err != nil {
		return err
	}
	return p.chooseWorkers()
}

// choosePM takes the agent that the flag names, or else the PM that there is, or the agent in the approver's chat.
func (p *planner) choosePM(approver string) error {
	g := p.gateway
	channel, _, _ := strings.Cut(approver, ":")
	candidates := append(slices.Clone(p.have.PMAgentIDs), g.agentFor(channel, "default"), g.DefaultAgent(), "main")
	p.pm = cmp.Or(p.PM, g.FirstOf(candidates...))
	if !g.Has(p.pm) {
		return fmt.Errorf("say which agent plans the work, with --pm and one of: %s", strings.Join(g.AgentIDs(), ", "))
	}
	return nil
}

func (p *planner) chooseWorkers() error {
	p.workers = slices.Sorted(maps.Values(p.have.Team().Workers))
	wanted := cmp.Or(len(p.workers), defaultWorkers)
	if p.Workers != nil {
		wanted = *p.Workers
		if wanted < 1 || wanted > maxWorkers {
			return fmt.Errorf("--workers is %d, and must be from 1 to %d", wanted, maxWorkers)
		}
	}
	if wanted < len(p.workers) {

		const format = "the team has %s, and setup takes none away; leave --workers out, or edit %s.workerAgentIds"
		return fmt.Errorf(format, text.Count(len(p.workers), "worker"), ConfigPath)
	}
	for n := 1; len(p.workers) < wanted; n++ {
		if id := fmt.Sprint("worker-", n); p.free(id) {
			p.workers = append(p.workers, id)
		}
	}
	return nil
}

// chooseReviewer takes another project's reviewer, or else names a new one.
func (p *planner) chooseReviewer() {
	for _, name := range slices.Sorted(maps.Keys(p.have.Projects)) {
		if reviewer := p.have.Projects[name].Reviewer; reviewer != "" {
			p.reviewer = reviewer
			return
		}
	}
	p.reviewer = "reviewer"
	for n := 2; !p.free(p.reviewer); n++ {
		p.reviewer = fmt.Sprint("reviewer-", n)
	}
}

// free reports whether a name is no agent's and no worker's, so that none of the user's own is taken over.
func (p *planner) free(id string) bool {
	return !p.gateway.Has(id) && p.have.WorkerAgentIDs[id] == "" && p.have.Team().Workers[id] == ""
}
