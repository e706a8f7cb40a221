package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/clawcrew/clawcrew/core/confinement"
)

// Mechanism is one way to enforce a policy.
type Mechanism struct {
	Name string
	// gaps lists what the mechanism cannot prevent on this machine.
	gaps func(openNetwork bool) []Gap
	// hides is true if a denied file seems not to be there, and false if opening it is refused.
	hides   bool
	network networkPower
	// prepare, if set, adds to a new cell what this mechanism needs.
	prepare func(cell *Cell, places confinement.Places) error
	// start starts a program under a cell's policy, in the namespaces of its own network. It is called in the launcher.
	start func(cell *Cell, program []string, namespaces []*os.File) (*exec.Cmd, error)
}

// networkPower is how far a mechanism can close the network.
type networkPower int

const (
	leavesNetworkOpen networkPower = iota
	keepsToLoopback
	givesOwnNetwork
)

// Gap is something that a mechanism cannot prevent. It ends the sentence "A command can…".
type Gap string

const (
	gapNames           Gap = "see the names of files and processes outside"
	gapModes           Gap = "change the modes and times of the user's files"
	gapControlSockets  Gap = "connect to the machine's control sockets, such as Docker's or systemd's"
	gapAbstractSockets Gap = "connect to abstract sockets, such as an X server's"
	gapSignals         Gap = "signal the user's other processes"
	gapTrustService    Gap = "have the system's trust service fetch an address that a certificate names"
	gapOutliving       Gap = "outlive its run by leaving its process group"
	gapLocalPorts      Gap = "connect to the open ports of this machine"
	gapOpenNetwork     Gap = "connect to any host, and to the open ports of this machine"
)

// Choice is a mechanism that has passed its self-test.
type Choice struct {
	Mechanism
	// Shown has a sentence for each promise that the self-test has shown to hold.
	Shown []string
	// Gaps lists what it cannot prevent on this machine.
	Gaps []Gap
}

// Unavailable is the error that says why nothing can be confined on this machine.
type Unavailable struct {
	// Tried says for each mechanism why it failed.
	Tried []string
	// OnlyWithOpenNetwork says that a mechanism would work, if the network were left open.
	OnlyWithOpenNetwork bool
}

func (u *Unavailable) Error() string {
	why := strings.Join(u.Tried, "; ")
	if why == "" {
		why = "we know no means on " + runtime.GOOS
	}
	if u.OnlyWithOpenNetwork {
		return "The network cannot be closed to commands on this machine: " + why + "."
	}
	return "Commands cannot be confined on this machine: " + why + "."
}

// Mend says what would make a mechanism work.
const Mend = "On Linux, get bubblewrap working. Install it (`sudo apt-get install bubblewrap util-linux`). " +
	"On Ubuntu 24.04 or later, also load its AppArmor profile (`sudo apt-get install apparmor-profiles && " +
	"sudo install -m 644 /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/ && " +
	"sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict`). " +
	"In Docker, run the container as a user other than root, with `--security-opt seccomp=unconfined " +
	"--security-opt apparmor=unconfined --security-opt systempaths=unconfined`"

// chosen remembers what has passed, for a closed network and for an open one.
// A failure is not remembered, since a person may mend it.
var chosen = struct {
	sync.Mutex
	byOpenNetwork map[bool]Choice
}{byOpenNetwork: map[bool]Choice{}}

// Choose returns the first mechanism that passes a self-test on this machine, or an [*Unavailable].
func Choose(ctx context.Context, openNetwork bool) (Choice, error) {
	if !canLaunch.Load() {
		return Choice{}, ErrNoLauncher
	}
	chosen.Lock()
	defer chosen.Unlock()
	choice, unavailable := firstThatPasses(ctx, openNetwork)
	if unavailable == nil {
		return choice, nil
	}
	if !openNetwork {
		_, stillUnavailable := firstThatPasses(ctx, true)
		unavailable.OnlyWithOpenNetwork = stillUnavailable == nil
	}
	if err := ctx.Err(); err != nil {
		return Choice{}, fmt.Errorf("choose a way to confine commands: %w", err)
	}
	return Choice{}, unavailable
}

func firstThatPasses(ctx context.Context, openNetwork bool) (Choice, *Unavailable) {
	if choice, known := chosen.byOpenNetwork[openNetwork]; known {
		return choice, nil
	}
	var unavailable Unavailable
	for _, mechanism := range mechanisms {
		choice, err := try(ctx, mechanism, openNetwork)
		if err == nil {
			chosen.byOpenNetwork[openNetwork] = choice
			return choice, nil
		}
		unavailable.Tried = append(unavailable.Tried, fmt.Sprintf("%s: %.300v", mechanism.Name, err))
	}
	return Choice{}, &unavailable
}

func try(ctx context.Context, mechanism Mechanism, openNetwork bool) (Choice, error) {
	if !openNetwork && mechanism.network == leavesNetworkOpen {
		return Choice{}, errors.New("it cannot tell one host from another")
	}
	choice := Choice{Mechanism: mechanism, Gaps: mechanism.gaps(openNetwork)}
	if openNetwork {
		choice.Gaps = append(choice.Gaps, gapOpenNetwork)
	}
	shown, err := selfTest(ctx, choice, openNetwork)
	choice.Shown = shown
	return choice, err
}

func mechanismNamed(name string) (Mechanism, error) {
	for _, mechanism := range slices.Concat(mechanisms, []Mechanism{noMechanism}) {
		if mechanism.Name == name {
			return mechanism, nil
		}
	}
	return Mechanism{}, fmt.Errorf("its cell names an unknown mechanism, %q", name)
}
