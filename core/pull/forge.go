// Package pull holds what we know of a pull request and its forge, and the rules for the text that
// we put there, and for what comes back from there as work.
package pull

// Request is a pull request.
type Request struct {
	Number           int
	URL, Title, Body string
	// Head is the commit at the tip of its branch.
	Head string
	// A merged request is closed too.
	Draft, Closed, Merged bool
	// MergeCommit is the commit that the merge left on the base, and is empty until then.
	MergeCommit string
	// Conflicts is true only when the forge knows that it cannot be merged into its base.
	Conflicts bool
}

// State is how a check came out.
type State string

// The states. A check that was cancelled or skipped, or is neutral or stale, has not failed, and counts as passed.
const (
	Pending State = "pending"
	Passed  State = "passed"
	Failed  State = "failed"
)

// Check is the latest check run or commit status of one name.
type Check struct {
	// Name is the same on a pull request's head as on its base.
	Name    string
	State   State
	Summary string
	// URL is a page for a person to open. Whoever set the check chose it.
	URL string
	// Job says where the forge keeps its log, and is 0 if it has none.
	Job int64
}
