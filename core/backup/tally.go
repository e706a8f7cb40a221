package backup

import "github.com/clawcrew/clawcrew/core/text"

const maxWarnings = 10

// Tally counts the records of an export or an import. Notices count as receipts.
type Tally struct {
	Tasks, Plans, Receipts int
	// Present counts the records that an import found already there, unchanged.
	Present int
	// Renewed counts the records whose expiry an import put off.
	Renewed int
	// Warnings are the first things that an import took though they are odd, and MoreWarnings counts the rest.
	Warnings     []string
	MoreWarnings int
}

// Total returns how many records were written.
func (n Tally) Total() int { return n.Tasks + n.Plans + n.Receipts }

// Warn notes something odd.
func (n *Tally) Warn(warning string) {
	if len(n.Warnings) < maxWarnings {
		n.Warnings = append(n.Warnings, warning)
	} else {
		n.MoreWarnings++
	}
}

// String names the records that were written, as in "2 tasks and 1 receipt, with 1 plan".
func (n Tally) String() string {
	words := text.Count(n.Tasks, "task") + " and " + text.Count(n.Receipts, "receipt")
	if n.Plans > 0 {
		words += ", with " + text.Count(n.Plans, "plan")
	}
	return words
}

// Imported says what an import has done.
func (n Tally) Imported() string {
	words := "Imported " + n.String()
	if n.Present == 1 {
		words += "; 1 record was there already"
	} else if n.Present > 1 {
		words += "; " + text.Count(n.Present, "record") + " were there already"
	}
	if n.Renewed > 0 {
		renewed := text.Count(n.Renewed, "record")
		words += ".\nDynamoDB would soon have deleted " + renewed + ", so the expiry is now a year from today"
	}
	return words + "."
}
