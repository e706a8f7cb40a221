package setup

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/clawcrew/clawcrew/core/network"
	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/propose"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config"
	"github.com/clawcrew/clawcrew/tools/verify/sandbox"
)

// Only a person who is asked may open the network, or any host in it. So --yes never does.

// chooseMechanism is a variable so that a test can play a machine that has only Landlock.
var chooseMechanism = sandbox.Choose

// offerOpenNetwork asks whether a project may do without a closed network, on a machine that cannot close one.
func (p *planner) offerOpenNetwork(ctx context.Context, want *config.Project) error {
	if want.Unconfined || want.OpenNetwork {
		return nil
	}
	_, err := chooseMechanism(ctx, false)
	unavailable, ok := errors.AsType[*sandbox.Unavailable](err)
	if !ok || !unavailable.OnlyWithOpenNetwork {
		return nil // The trial and doctor report any other failure.
	}
	fmt.Fprintf(p.out, "%v\n%s.\n", unavailable, sandbox.Mend)
	refusal := errors.New("get bubblewrap working, or pass --open-network to leave the network open to workers")
	if p.Yes {
		return refusal
	}
	const question = "Or leave the network open? Workers and checks could then send your code to anyone, " +
		"and reach every port of this machine."
	want.OpenNetwork = p.ask(ctx, question)
	if !want.OpenNetwork {
		return refusal
	}
	return nil
}

// offerRefusedHosts asks about the hosts that a failed command was refused. It returns errAllowedMore after a yes.
func (t trialRun) offerRefusedHosts(ctx context.Context, ran proof.CommandRun) error {
	hosts := allowable(ran.Refused)
	if len(hosts) == 0 || t.Yes {
		return nil
	}
	fmt.Fprintf(t.out, "It tried to reach these hosts, which are not allowed:\n  %s\n", strings.Join(hosts, "\n  "))
	agreed := t.ask(ctx, "Allow them for this project's workers and checks, and try again?")
	if !agreed {
		return nil
	}
	t.want.AllowHosts = propose.Union(t.want.AllowHosts, hosts...)
	return errAllowedMore
}

// allowable leaves out the ports of this machine, which no entry in allowHosts opens.
func allowable(refused []string) (hosts []string) {
	for _, host := range refused {
		if _, err := network.ParseAllowed(host); err == nil {
			hosts = append(hosts, host)
		}
	}
	return hosts
}
