package sandbox

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/clawcrew/clawcrew/core/network"
)

// Where cells share the machine's network, a port is one cell's at a time. A lock on a file says whose turn it is.

// PortTaken is the error for a service's port at which something else answers.
type PortTaken struct{ Port int }

func (p *PortTaken) Error() string {
	return fmt.Sprintf("Another program is using port %d of this machine.", p.Port)
}

// Claim is a cell's turn at the ports of its services. It lasts until every process that has its files has closed them.
type Claim []*os.File

// Release gives up this process's part in the claim.
func (c Claim) Release() {
	for _, lock := range c {
		_ = lock.Close() // Nothing is written to it.
	}
}

// ClaimPorts waits until it is the cell's turn at the ports of some services. It calls waiting if that is not at once.
// If another program has one of them, the error is a [*PortTaken]: no command must take that program for the service.
func (c *Cell) ClaimPorts(ctx context.Context, services []network.Service, waiting func(port int)) (Claim, error) {
	var ports []int
	for _, s := range services {
		ports = append(ports, s.Port)
	}
	slices.Sort(ports) // So no two cells each wait for a port that the other has.
	if c.OwnNetwork {
		return nil, c.checkNotForwarded(ports)
	}
	var claim Claim
	for _, port := range ports {
		lock, err := awaitTurn(ctx, port, waiting)
		if err != nil {
			claim.Release()
			return nil, fmt.Errorf("wait for port %d: %w", port, err)
		}
		claim = append(claim, lock)
		if !becomesFree(port) {
			claim.Release()
			return nil, &PortTaken{Port: port}
		}
	}
	return claim, nil
}

// checkNotForwarded refuses a port at which the cell finds a mirror of the person's.
func (c *Cell) checkNotForwarded(ports []int) error {
	for _, forward := range c.Network.Forwards() {
		if slices.Contains(ports, forward.Port) {
			return &PortTaken{Port: forward.Port}
		}
	}
	return nil
}

func awaitTurn(ctx context.Context, port int, waiting func(port int)) (*os.File, error) {
	name := fmt.Sprintf("fm-port-%d-%d", os.Getuid(), port)
	lock, err := os.OpenFile(filepath.Join(os.TempDir(), name), os.O_CREATE|os.O_RDONLY, 0o600)
	if err != nil {
		return nil, err
	}
	for tries := 0; !tryLock(lock); tries++ {
		if tries == 0 {
			waiting(port)
		}
		select {
		case <-time.After(watchInterval):
		case <-ctx.Done():
			lock.Close()
			return nil, context.Cause(ctx)
		}
	}
	return lock, nil
}

// becomesFree gives the service of the last turn a moment to end.
func becomesFree(port int) bool {
	for range 20 {
		if !isListening(port) {
			return true
		}
		time.Sleep(watchInterval)
	}
	return false
}

func isListening(port int) bool {
	for _, host := range []string{"127.0.0.1", "::1"} {
		conn, err := net.DialTimeout("tcp", net.JoinHostPort(host, strconv.Itoa(port)), time.Second)
		if err == nil {
			conn.Close()
			return true
		}
	}
	return false
}

// awaitPort is the main function of the copy that waits in a cell until a port answers.
func awaitPort(args []string) (status int, err error) {
	port, err := strconv.Atoi(args[0])
	if err != nil {
		return 0, err
	}
	for !isListening(port) {
		time.Sleep(watchInterval / 5)
	}
	return 0, nil
}
