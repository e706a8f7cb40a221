package verify

import (
	"fmt"
	"math"
	"strings"

	"github.com/clawcrew/clawcrew/core/network"
	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/pull"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/tools/verify/gitstore"
	"github.com/clawcrew/clawcrew/tools/verify/judge"
)

// report is a change that has been judged.
type report struct {
	span   gitstore.Range
	proof  proof.Proof
	policy judge.Policy
	// choseSetup and choseChecks say that no flag has named those commands.
	choseSetup, choseChecks bool
}

var conclusions = map[proof.Verdict]string{
	proof.Pass: "Pass: this change could land unasked.",
	proof.Fail: "Fail: this change would go back to its author.",
	proof.Ask:  "Ask: this change needs a person.",
}

// forReader returns a proof without what only a team's worker could act on, or would know from an earlier proof.
func forReader(p proof.Proof, inSubmodules []string, span gitstore.Range) proof.Proof {
	p.NewlyFlaky = p.Flaky
	switch {
	case p.Passed, len(p.Conflicts) > 0:
	case len(inSubmodules) > 0:
		names := text.Some(proof.FewPaths(inSubmodules), len(inSubmodules), 20)
		p.Problem = "A change that adds, removes or edits a submodule is not run, and cannot land: " + names
	case p.FileCount == 0:
		p.Problem = fmt.Sprintf("The change is empty: %s adds nothing to %s.", headName(span), span.Base.Name)
		if span.WorkingTree {
			p.Problem += " To judge a branch, name a range, as in main..topic."
		}
	case len(p.Strays) > 0:
		p.Problem = "The change has files that are seldom meant to be committed. Mend, remove or ignore them:"
		for _, stray := range p.Strays {
			p.Problem += fmt.Sprintf("\n  %s %s", stray.Path, stray.Reason)
		}
	}
	return p
}

func headName(span gitstore.Range) string {
	if span.WorkingTree {
		return "the working tree"
	}
	return span.Head.Name
}

// lines says what was judged, how, and what was found.
func (r *report) lines() []string {
	head := fmt.Sprintf("%s at %s", text.Name(r.span.Head.Name), proof.Short(string(r.span.Head.Commit)))
	if r.span.WorkingTree {
		head = headName(r.span)
	}
	base := fmt.Sprintf("%s at %s", text.Name(r.span.Base.Name), proof.Short(string(r.span.Base.Commit)))
	lines := []string{fmt.Sprintf("Judged %s, merged with %s.", head, base)}
	if chosen := r.chosen(); chosen != "" {
		lines = append(lines, "Chosen from the base's files: "+chosen)
	}
	for _, finding := range r.proof.Findings() {
		lines = append(lines, strings.Split(text.Printable(finding), "\n")...)
	}
	return lines
}

// chosen returns the commands that we have proposed, as the flags that would name them.
func (r *report) chosen() string {
	var flags []string
	add := func(flag string, commands []string) {
		for _, command := range commands {
			flags = append(flags, fmt.Sprintf("%s '%s'", flag, text.Name(command)))
		}
	}
	if r.choseSetup {
		add("--setup", r.policy.Setup)
	}
	if r.choseChecks {
		add("--check", r.policy.Checks)
	}
	return strings.Join(flags, " ")
}

// output returns the end of what the command that failed has printed, if one did.
func (r *report) output() string {
	if failure := r.proof.Failure(); failure != nil {
		return failure.Output
	}
	return ""
}

const outputHeading = "The end of its output:"

// plain returns the report for a terminal. The verdict comes last, where the eye is.
func (r *report) plain() string {
	lines := r.lines()
	if output := r.output(); output != "" {
		lines = append(lines, outputHeading, text.Quote(output, len(output)))
	}
	return strings.Join(append(lines, conclusions[r.proof.Verdict()]), "\n")
}

func (r *report) markdown() string {
	var b strings.Builder
	fmt.Fprintf(&b, "### %s\n", conclusions[r.proof.Verdict()])
	refused := r.proof.RefusedHosts()
	withoutMutants := *r
	withoutMutants.proof = *r.proof.Concealed(network.Concealer(refused))
	withoutMutants.proof.Mutants = nil // They get an item of their own, with their lines as code.
	for _, line := range withoutMutants.lines() {
		if text.Blank(line) {
			continue
		}
		bullet := "- "
		if strings.HasPrefix(line, " ") { // It is a detail of the line before.
			bullet = "  - "
		}
		b.WriteString("\n" + bullet + pull.Markdown(line))
	}
	if r.proof.Passed {
		b.WriteString(pull.MutantsItem(r.proof.Mutants, math.MaxInt))
	}
	if len(refused) > 0 {
		return b.String() + refusalsNote(refused)
	}
	return b.String() + outputBlock(r.output())
}

// refusalsNote takes the place of a command's output in Markdown, which is for a forge. The output may have the names.
func refusalsNote(refused []string) string {
	const note = "\n\nThe network refused %s. A name may carry a secret, so neither the names nor any output are " +
		"given here; run this without `--markdown` to see them."
	return fmt.Sprintf(note, text.Count(len(refused), "host"))
}

// outputBlock returns a command's output as Markdown, in a fence that is longer than any in it.
func outputBlock(output string) string {
	if output == "" {
		return ""
	}
	output = text.Printable(output)
	fence := "```"
	for strings.Contains(output, fence) {
		fence += "`"
	}
	return fmt.Sprintf("\n\n%s\n\n%stext\n%s\n%s", outputHeading, fence, output, fence)
}
