package pull

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// This file sorts out the checks that no change of code can mend.

// formality is a kind of check that judges the pull request or its commits, and not the code.
// No forge marks such a check, so it is known by a word in its name or its workflow's.
type formality struct {
	words *regexp.Regexp
	// alsoOnBase is true if the words mean the same in a check that runs on the base too.
	// The other words could as well name a part of the project.
	alsoOnBase bool
	advice     string
}

func anyOf(words string) *regexp.Regexp { return regexp.MustCompile(`\b(?:` + words + `)\b`) }

var formalities = []formality{
	{
		words:      anyOf(`dco|sign ?offs?|signed off`),
		alsoOnBase: true,
		advice:     "A check wants a Signed-off-by line in each commit. Sign them off, or pass that check by hand.",
	},
	{
		words:      anyOf(`cla|cla ?assistant|easycla`),
		alsoOnBase: true,
		advice:     "A check wants a contributor's agreement. Sign it for the commits' author, or exempt that account.",
	},
	{
		words:  anyOf(`titles?|semantic (?:prs?|pull requests?)|(?:pr|pull request) ?lint|lint (?:pr|pull request)`),
		advice: "A check does not accept the title. Edit the title on the forge.",
	},
	{
		words:      anyOf(`commit ?lint|gitlint|lint commits?|commit (?:messages?|msg)|conventional commits?`),
		alsoOnBase: true,
		advice:     "A check does not accept the messages of the commits. Reword them, or squash them as you merge.",
	},
	{
		words:  anyOf(`labels?|labell?er|milestones?|wip|linked issues?|(?:pr|pull request) (?:description|body)`),
		advice: "A check wants something of the pull request itself, such as a label. Give it that on the forge.",
	},
}

const (
	actionAdvice    = "A check waits for you to do something, such as to approve its run. Its page says what."
	cancelledAdvice = "A check was cancelled before it had a result. Run it again on the forge."
)

var nameSeparators = regexp.MustCompile(`[^a-z0-9]+`)

// formalAdvice returns what a person can do about a check that is a formality, and "" for any other.
func formalAdvice(c Check, base []Check) string {
	name := strings.ToLower(c.Name + " in " + path.Base(c.Workflow))
	name = nameSeparators.ReplaceAllString(name, " ")
	runsOnBase := slices.ContainsFunc(base, c.sameJob)
	for _, f := range formalities {
		if f.words.MatchString(name) && (f.alsoOnBase || !runsOnBase) {
			return f.advice
		}
	}
	return ""
}

// Troubled returns the checks of a head that somebody must act on. It leaves out our own status.
// A cancelled check counts only when nothing else runs or has failed in its workflow, since that may have cancelled it.
func Troubled(head []Check) (troubled []Check) {
	for _, c := range head {
		explains := func(other Check) bool {
			isOpen := other.State == Failed || other.State == Pending
			return isOpen && other.Workflow == c.Workflow && other.Name != StatusName
		}
		isStranded := c.State == Cancelled && !slices.ContainsFunc(head, explains)
		needsAction := c.State == Failed || c.State == ActionRequired || isStranded
		if needsAction && c.Name != StatusName {
			troubled = append(troubled, c)
		}
	}
	return troubled
}

// Advice tells a person what to do about a check. It is in our words alone.
type Advice struct {
	Words string
	// PerHead is true if it must be done anew for each head, and so is worth saying again.
	PerHead bool
}

// Triage divides troubled checks into the failures that a change of code may mend, and advice on the others.
func Triage(troubled, base []Check) (ofCode []Check, advice []Advice) {
	for _, c := range troubled {
		formal := formalAdvice(c, base)
		switch {
		case c.State == Cancelled:
			advice = append(advice, Advice{Words: cancelledAdvice, PerHead: true})
		case formal != "":
			advice = append(advice, Advice{Words: formal})
		case c.State == ActionRequired:
			advice = append(advice, Advice{Words: actionAdvice, PerHead: true})
		default:
			ofCode = append(ofCode, c)
		}
	}
	return ofCode, advice
}
