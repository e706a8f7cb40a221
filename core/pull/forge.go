// Package pull holds what we know of a pull request and its forge, and the rules for the text that
// we put there, and for what comes back from there as work.
package pull

// Request is a pull request.
type Request struct {
	Number           int
	URL, Title, Body string
	// Head is the commit at the tip of its branch.
	Head string
	// Base is the branch that it goes into, which a person can change.
	Base string
	// A merged request is closed too.
	Draft, Closed, Merged bool
	// MergeCommit is the commit that the merge left on the base, and is empty until then.
	MergeCommit string
	// Conflicts is true only when the forge knows that it cannot be merged into its base.
	Conflicts bool
}

// State is how a check came out.
type State string

// The states. A check that was skipped, or is neutral or stale, has not failed, and counts as passed.
const (
	Pending State = "pending"
	Passed  State = "passed"
	Failed  State = "failed"
	// Cancelled is a check that was stopped before it had a result, and not by its time limit.
	Cancelled State = "cancelled"
	// ActionRequired is a check that waits for something that a person must do.
	ActionRequired State = "action required"
)

// Check is the latest check run or commit status of one name.
type Check struct {
	// Name and Workflow together identify it, on a pull request's head as on its base.
	Name string
	// Workflow is the path of the workflow that has the job, where the name does not say that.
	Workflow string
	State    State
	// TimedOut is set for a failure that is probably that of a job at its time limit.
	TimedOut bool
	Summary  string
	// URL is a page for a person to open. Whoever set the check chose it.
	URL string
	// Job says where the forge keeps its log, and is 0 if it has none.
	Job int64
}
