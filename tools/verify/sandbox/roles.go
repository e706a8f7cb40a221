package sandbox

import (
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"syscall"
)

// A program that opens cells starts copies of itself. The first argument gives a copy its role.
const (
	launchFlag = "--confine"
	keepFlag   = "--confine-keep"
	listenFlag = "--confine-listen"
	filesFlag  = "--confine-files"
	awaitFlag  = "--confine-await"
	probeFlag  = "--confine-probe"
	decoyFlag  = "--confine-decoy"
)

// role is the main function of a copy. It takes the arguments after the flag.
type role struct {
	main    func(args []string) (status int, err error)
	minArgs int
	// failure starts the line that it prints for an error.
	failure string
}

var roles = map[string]role{
	launchFlag: {main: launch, minArgs: 2, failure: "cannot run a confined command: "},
	keepFlag:   {main: keep, minArgs: 1},
	listenFlag: {main: listenAndHandOver, minArgs: 1},
	filesFlag:  {main: useFile, minArgs: 2},
	awaitFlag:  {main: awaitPort, minArgs: 1},
	probeFlag:  {main: probe, minArgs: 1},
	decoyFlag:  {main: playDecoy},
}

// thisProgram stands for the launcher's own binary, as the program that it is to run in a cell.
const thisProgram = "--self"

// ErrNoLauncher means that the program has not called [RunIfLauncher].
var ErrNoLauncher = errors.New(
	"this program cannot launch confined commands: call sandbox.RunIfLauncher first in its main or TestMain",
)

// canLaunch is true once RunIfLauncher has returned. A program that does not call it would run its own
// main again in place of each confined command, and from there open more cells without end.
var canLaunch atomic.Bool

// RunIfLauncher plays its role and exits, if this process was started for a cell.
// Otherwise it returns at once. Call it first in the main or TestMain of every program that uses cells.
func RunIfLauncher() {
	var given role
	if len(os.Args) > 1 {
		given = roles[os.Args[1]]
	}
	if given.main == nil || len(os.Args)-2 < given.minArgs {
		canLaunch.Store(true)
		return
	}
	status, err := given.main(os.Args[2:])
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s%v\n", given.failure, err)
		status = statusCannotRun
	}
	syscall.Exit(status) // Unlike os.Exit, it runs no exit hooks of a program that never started.
}
