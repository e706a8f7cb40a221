package judge

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/clawcrew/clawcrew/core/network"
	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/tools/verify/gitstore"
	"github.com/clawcrew/clawcrew/tools/verify/sandbox"
)

// servicePatience is how long a service's port may take to answer, unless a command's own time limit is shorter.
const servicePatience = 2 * time.Minute

// services are those of one cell.
type services struct {
	cell    *sandbox.Cell
	wanted  []network.Service
	options sandbox.ServerOptions

	started bool
	running []*sandbox.Server
	// failed is the one that did not come up, if any.
	failed *proof.CommandRun
}

// claimServices waits until a cell may use the ports of the policy's services. It starts nothing.
func (j *Judge) claimServices(ctx context.Context, cell *sandbox.Cell) (*services, error) {
	waiting := func(port int) { j.announce(AwaitingPort, fmt.Sprint(port)) }
	claim, err := cell.ClaimPorts(ctx, j.Policy.Services, waiting)
	if taken, ok := errors.AsType[*sandbox.PortTaken](err); ok {
		const advice = "The tests could take it for their own service. Stop it, or give the service another port."
		return nil, gitstore.TroubledBy(PortTaken, "", taken.Error(), advice)
	}
	if err != nil {
		return nil, err
	}
	options := sandbox.ServerOptions{Patience: min(servicePatience, j.Policy.Timeout), Claim: claim}
	return &services{cell: cell, wanted: j.Policy.Services, options: options}, nil
}

// start starts them in order, unless that has been done. It returns the first that does not come up, or nil.
func (s *services) start(ctx context.Context) (failed *proof.CommandRun, err error) {
	if s.started {
		return s.failed, nil
	}
	s.started = true
	for _, service := range s.wanted {
		server, err := s.cell.StartServer(ctx, service, s.options)
		if notUp, ok := errors.AsType[*sandbox.NotUp](err); ok {
			s.failed = s.recordFailure(service, notUp)
			return s.failed, nil
		}
		if err != nil {
			return nil, err
		}
		s.running = append(s.running, server)
	}
	return nil, nil
}

func (s *services) recordFailure(service network.Service, notUp *sandbox.NotUp) *proof.CommandRun {
	var end tail
	_, _ = end.Write(notUp.Output) // It takes everything.
	if notUp.Status == killed {
		fmt.Fprintf(&end, "\n(port %d did not answer within %s)", service.Port, s.options.Patience)
	}
	failed := &proof.CommandRun{
		Command:     service.Run,
		ServicePort: service.Port,
		Exit:        notUp.Status,
		Output:      text.Tail(end.printable(), keepOfFailure),
		Refused:     s.cell.TakeRefused(),
	}
	if s.cell.Confines() {
		failed.Lack = s.cell.Advice(failed.Command, failed.Output)
	}
	return failed
}

// stop ends them. They can be started again.
func (s *services) stop() {
	for _, server := range s.running {
		server.Stop()
	}
	s.started = false
	s.running = nil
	s.failed = nil
}

// close ends them for good, with their cell, and gives up the turn at their ports.
func (s *services) close() {
	s.stop()
	_ = s.cell.Close() // The system clears what is left of it.
	s.options.Claim.Release()
}

// OpenUnconfinedCell returns a cell for the services of a repository that is not confined.
func (j *Judge) OpenUnconfinedCell(name, folder string) (*sandbox.Cell, error) {
	return sandbox.OpenUnconfined(CellFile(j.Home, name), folder, j.Access.PlainEnvironment())
}

// StartServices starts the policy's services in an author's cell, where they run until it is closed.
// It returns the first that does not come up, or nil.
func (j *Judge) StartServices(ctx context.Context, cell *sandbox.Cell) (failed *proof.CommandRun, err error) {
	s, err := j.claimServices(ctx, cell)
	if err != nil {
		return nil, err
	}
	defer s.options.Claim.Release()
	s.options.Lasting = true
	return s.start(ctx)
}

// TryServices returns a Trouble if a service does not come up on a clean copy of a branch.
// id names the change that this is asked for.
func (j *Judge) TryServices(ctx context.Context, id string, branch gitstore.Branch, tip gitstore.Commit) error {
	alone := *j
	alone.Policy.Checks = []string{"true"}
	ran, err := alone.run(ctx, target{id: id, purpose: OnBase, branch: branch, commit: tip, tip: tip, trial: true})
	if err != nil {
		return err
	}
	if failure := ran.failure(); failure != nil && failure.ServicePort != 0 {
		return j.serviceTrouble(branch, failure)
	}
	return nil
}

// serviceTrouble returns the Trouble for a service that does not come up on a branch itself.
func (j *Judge) serviceTrouble(branch gitstore.Branch, failed *proof.CommandRun) error {
	return j.branchTrouble(
		ServiceFails,
		fmt.Sprintf("A service does not come up on a clean copy of %s", branch),
		failed,
	)
}
