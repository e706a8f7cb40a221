// Package judge finds out for itself whether a change is good: it runs a repository's
// checks on a clean copy of the change, merged with a branch, and weighs how the tests came out.
//
// It takes commits, paths and a policy, and gives a [proof.Proof]. It does not know who asks.
package judge

import (
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/clawcrew/clawcrew/core/changeset"
	"github.com/clawcrew/clawcrew/core/network"
	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/tools/verify/gitstore"
)

// Judge judges the changes to one repository.
type Judge struct {
	// Store has every commit that the judge is asked about.
	Store gitstore.Store
	// Home is a folder of our own, for clean copies and cells.
	Home string
	// Checkout is the person's own folder, which no command may read.
	Checkout string
	Policy   Policy
	Access   Access
	// Activity must be the same for all judges of one Store.
	Activity *Activity
	// Machine, if set, bounds its runs together with those of other repositories.
	Machine *Machine
	// Progress, if set, is told of each command as it starts. Several goroutines may call it.
	Progress func(purpose Purpose, command string)
}

// Purpose says what a run of the checks is for, in words for a person who is waiting.
type Purpose string

// The purposes.
const (
	OnChange        Purpose = "Checking the change"
	OnBase          Purpose = "Checking the base"
	WithoutCode     Purpose = "Trying its tests without it"
	WithBranchTests Purpose = "Trying the base's tests on it"
	OnMutant        Purpose = "Trying a fault in it"
	AwaitingPort    Purpose = "Waiting for another run to finish with a port"
)

func (j *Judge) announce(purpose Purpose, command string) {
	if j.Progress != nil {
		j.Progress(purpose, command)
	}
}

// Policy says how a repository's changes are judged.
type Policy struct {
	// Setup and Checks are shell commands, and Timeout bounds each of them.
	Setup, Checks []string
	Timeout       time.Duration
	// Services are started after the setup, and before the checks.
	Services []network.Service
	// Tests are globs of test files, besides those with the usual names.
	Tests []string
	// Protect are globs of files that only a person may approve, besides those of the usual kinds.
	Protect []string
	// Results are globs of the JUnit reports that the checks write.
	Results []string
	// Mutants is how many faults are put into a change's lines, to see whether its tests notice. See DefaultMutants.
	Mutants int
	// MutantsTime is how long they may take in all. With 0, it is 3 minutes.
	MutantsTime time.Duration
	// Concurrency is 0 for the default. See Width.
	Concurrency int
}

// Width is how many runs of the checks there may be at once.
func (p Policy) Width() int {
	if p.Concurrency > 0 {
		return p.Concurrency
	}
	return min(max(runtime.NumCPU()/2, 2), 4)
}

// Commands returns the setup, the services and the checks, in the order in which they start.
func (p Policy) Commands() []string {
	commands := slices.Clone(p.Setup)
	for _, service := range p.Services {
		commands = append(commands, service.Run)
	}
	return append(commands, p.Checks...)
}

func (p Policy) isTest(file string) bool {
	return changeset.Matches(p.Tests, file) || changeset.IsTest(file)
}

// Activity is what is under way for one repository. The zero value is ready for use.
type Activity struct {
	background sync.WaitGroup
	// onBase is held for a run on a base. Changes that began together have one base, and one run serves them all.
	onBase    sync.Mutex
	flakyList sync.Mutex
	makeSlots sync.Once
	slots     *semaphore.Weighted
	ahead     ahead
}

// Wait waits until the copies that are done with are gone, and the checks that ran ahead have ended.
func (a *Activity) Wait() { a.background.Wait() }

// Change is what a judge is asked about: the difference from Base to Commit.
type Change struct {
	// ID names what the store keeps for the change, and Subject is that of the commit that the checks see.
	ID, Subject  string
	Base, Commit gitstore.Commit
	// InSubmodules are files that its author has changed, and that Commit cannot hold.
	InSubmodules []string
	// Merges is the commit of another branch that it takes in, if it is a merge.
	Merges gitstore.Commit
	// ByGit says that git made all of it, as a revert or a merge. It then only has to pass the checks.
	ByGit bool
}

// Request asks for the proof of a change on the tip of a branch.
type Request struct {
	Change
	Branch gitstore.Branch
	Tip    gitstore.Commit

	// Paths are globs of what it may change. With none, it may change anything.
	Paths []string
	// NeedsTest asks for a test that fails without it.
	NeedsTest bool
	// MayLoseTests leaves it to a person if tests are lost with no test file changed. Otherwise that fails.
	MayLoseTests bool
	// MeantStrays are the stray files that its author has been told of, and has kept. They go to a person.
	MeantStrays []string
	// Earlier is a proof that the same change has passed under the same policy, on another tip, or nil.
	Earlier *proof.Proof
	// PassedBefore is a proof that it has passed under any policy, or nil. Its mutants stand, and none run again.
	PassedBefore *proof.Proof
	// TrustFreshTip takes a tip that has just passed to pass still, as the one before it in a queue has.
	TrustFreshTip bool
}
