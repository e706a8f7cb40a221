//go:build linux || darwin

package sandbox

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/clawcrew/clawcrew/core/network"
	"github.com/clawcrew/clawcrew/tools/verify/sandbox/proxy"
)

// A cell's keeper is a process outside the cell. It holds the cell's network, so that one command reaches the server
// of another, and runs its proxy. The first launcher starts it, and each stays connected to it while its command runs.

// keeperLinger is how long a keeper waits for another command. Without commands, its network holds nothing.
const keeperLinger = 30 * time.Second

// ownNetwork is the network that a keeper has made for its cell.
type ownNetwork struct {
	// namespaces are what a command must join. There are none if the cell shares the machine's network.
	namespaces []*os.File
	proxy      net.Listener
	// forwards has a listener for each of the policy's Forwards.
	forwards []net.Listener
}

// keeper is the state of that process.
type keeper struct {
	cell    *Cell
	network ownNetwork

	mutex     sync.Mutex
	launchers map[*net.UnixConn]bool
	idleSince time.Time
}

func (c *Cell) keeperSocket() string { return c.privatePath("net") }

// keep is the keeper's main function. It closes its output once it is ready, and returns when it is no longer needed.
func keep(args []string) (status int, err error) {
	_, _ = unix.Setsid() // It fails only for a process that leads its group already.
	cell, stillOpen, err := watchCell(args[0])
	if err != nil {
		return 0, err
	}
	k := &keeper{cell: cell, launchers: map[*net.UnixConn]bool{}, idleSince: time.Now()}
	k.network, err = makeNetwork(cell)
	if err != nil {
		return 0, err
	}
	door, err := listenAnew(cell.keeperSocket())
	if err != nil {
		return 0, err
	}
	k.startProxy()
	go k.admitLaunchers(door)
	if err := closeOutput(); err != nil {
		return 0, err
	}
	for stillOpen() && !k.retire() {
		time.Sleep(5 * watchInterval)
	}
	return 0, nil
}

func makeNetwork(cell *Cell) (ownNetwork, error) {
	if cell.OwnNetwork {
		return makeNamespaces(cell.Network.Forwards())
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	return ownNetwork{proxy: listener}, err
}

// listenAnew takes the place of any socket that an earlier keeper has left.
func listenAnew(socket string) (*net.UnixListener, error) {
	if err := os.Remove(socket); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return net.ListenUnix("unix", &net.UnixAddr{Name: socket})
}

func closeOutput() error {
	null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer null.Close()
	if err := unix.Dup2(int(null.Fd()), unix.Stdout); err != nil {
		return err
	}
	return unix.Dup2(int(null.Fd()), unix.Stderr)
}

func (k *keeper) startProxy() {
	way := &proxy.Proxy{
		Policy:   k.cell.Network,
		Upstream: k.cell.Upstream,
		Decided:  k.decided,
		Lookup:   net.DefaultResolver.LookupNetIP,
		Dial:     new(net.Dialer).DialContext,
	}
	go way.Serve(k.network.proxy)
	targets := k.cell.Network.Forwards()
	for i, listener := range k.network.forwards {
		go way.Forward(listener, targets[i])
	}
}

// decided records what the proxy was asked for, and tells the launchers of a refusal.
func (k *keeper) decided(target network.Target, allowed bool) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	_ = k.cell.NoteRequest(target) // The decision stands without its record.
	if allowed {
		return
	}
	for launcher := range k.launchers {
		// A launcher that is stopped must not hold up the proxy.
		_ = launcher.SetWriteDeadline(time.Now().Add(watchInterval))
		fmt.Fprintln(launcher, target)
	}
}

func (k *keeper) admitLaunchers(door *net.UnixListener) {
	for {
		launcher, err := door.AcceptUnix()
		if err != nil {
			return
		}
		go k.serve(launcher)
	}
}

// serve gives a launcher the proxy's port and the namespaces, and then waits until its command has ended.
func (k *keeper) serve(launcher *net.UnixConn) {
	defer launcher.Close()
	k.mutex.Lock()
	k.launchers[launcher] = true
	port := k.network.proxy.Addr().(*net.TCPAddr).Port
	_ = sendFiles(
		launcher,
		fmt.Sprintf(portFormat, port),
		k.network.namespaces,
	) // If it has gone, the wait ends at once.
	k.mutex.Unlock()

	_, _ = io.Copy(io.Discard, launcher)

	k.mutex.Lock()
	defer k.mutex.Unlock()
	delete(k.launchers, launcher)
	k.idleSince = time.Now()
}

// retire reports whether the keeper has been idle for long enough to end. It then keeps its lock,
// so that a launcher which comes now is not served, and starts another keeper.
func (k *keeper) retire() bool {
	k.mutex.Lock()
	if len(k.launchers) == 0 && time.Since(k.idleSince) > keeperLinger {
		return true
	}
	k.mutex.Unlock()
	return false
}
