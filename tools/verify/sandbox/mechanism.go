package sandbox

import (
	"context"
	"fmt"
	"os/exec"
	"runtime"
	"strings"
	"sync"
)

// Mechanism is one way to enforce a policy.
type Mechanism struct {
	Name string
	// Gaps lists what the mechanism cannot prevent on this machine. Each ends the sentence "A command can…".
	Gaps func() []string
	// hides is true if a denied file seems not to be there, and false if opening it is refused.
	hides bool
	// start starts a program under a cell's policy. It is called in the launcher.
	start func(cell *Cell, program []string) (*exec.Cmd, error)
}

// Unavailable is the error that says why nothing can be confined on this machine.
type Unavailable struct {
	// Tried says for each mechanism why it failed.
	Tried []string
}

func (u *Unavailable) Error() string {
	why := strings.Join(u.Tried, "; ")
	if why == "" {
		why = "we know no means on " + runtime.GOOS
	}
	return "Commands cannot be confined on this machine: " + why + "."
}

// Mend says what would make a mechanism work.
const Mend = "On Linux, install bubblewrap (`sudo apt-get install bubblewrap`), or use a kernel with Landlock"

// chosen remembers the mechanism that has passed. A failure is not remembered, since a person may mend it.
var chosen struct {
	sync.Mutex
	mechanism *Mechanism
}

// Choose returns the first mechanism that passes a self-test on this machine, or an [*Unavailable].
func Choose(ctx context.Context) (Mechanism, error) {
	if !canLaunch.Load() {
		return Mechanism{}, ErrNoLauncher
	}
	chosen.Lock()
	defer chosen.Unlock()
	if chosen.mechanism != nil {
		return *chosen.mechanism, nil
	}
	var unavailable Unavailable
	for _, mechanism := range mechanisms {
		err := selfTest(ctx, mechanism)
		if err == nil {
			chosen.mechanism = &mechanism
			return mechanism, nil
		}
		unavailable.Tried = append(unavailable.Tried, fmt.Sprintf("%s: %.300v", mechanism.Name, err))
	}
	if err := ctx.Err(); err != nil {
		return Mechanism{}, fmt.Errorf("choose a way to confine commands: %w", err)
	}
	return Mechanism{}, &unavailable
}

func mechanismNamed(name string) (Mechanism, error) {
	for _, mechanism := range mechanisms {
		if mechanism.Name == name {
			return mechanism, nil
		}
	}
	return Mechanism{}, fmt.Errorf("its cell names an unknown mechanism, %q", name)
}
