package proof

import (
	"fmt"
	"maps"
	"slices"

	"github.com/clawcrew/clawcrew/core/text"
)

// Flag names a file or a test whose change no check can vouch for.
type Flag struct {
	Path string `json:"path"`
	// Reason follows the path in a sentence.
	Reason string `json:"reason"`
	// Kind is missing in a proof of an earlier release.
	Kind FlagKind `json:"kind,omitempty"`
}

// FlagKind is why a person must look. Records store these strings, so they never change.
type FlagKind string

// The kinds of Flag.
const (
	StrayFile     FlagKind = "stray"
	ProtectedFile FlagKind = "protected"
	Instructions  FlagKind = "instructions"
	UncheckedCode FlagKind = "unchecked"
	LentHost      FlagKind = "lent host"

	TestLost     FlagKind = "test lost"
	TestRenamed  FlagKind = "test renamed"
	TestFileGone FlagKind = "test file gone"
	TestShorter  FlagKind = "test file shorter"
	TestWeakened FlagKind = "test file weakened"
	TestEdited   FlagKind = "test file edited"
	TestUntried  FlagKind = "test untried"
)

// severalFlags words more than one flag of a kind, after their number.
var severalFlags = map[FlagKind]string{
	StrayFile:     "files are seldom meant to be committed",
	ProtectedFile: "files are protected, as tools' config, lock files and dotfiles are",
	Instructions:  "files instruct agents",
	UncheckedCode: "files are in Go modules that the checks do not reach",
	LentHost: "hosts that its checks have reached are allowed only for this task " +
		"(`openclaw fleetmind setup --allow-host HOST` allows one for the project)",
	TestLost:     "tests passed on the branch, and are now missing, skipped or failing",
	TestRenamed:  "tests are renamed",
	TestFileGone: "test files are gone",
	TestShorter:  "test files are shorter",
	TestWeakened: "test files changed, and with the branch's own in their place the checks fail",
	TestEdited:   "test files changed, and nothing shows why",
	TestUntried:  "new tests could not be run without the change",
}

// maxOfAKind is how many flags of one kind a proof lists. It counts them all.
const maxOfAKind = 20

// LentHostFlag returns the flag for a host that the checks have reached, and that only this one change may reach.
func LentHostFlag(host string) Flag {
	const reason = "was reached by its checks, and is allowed only for this task, so they may fail once it has landed. " +
		"To allow it for the project, run `openclaw fleetmind setup --allow-host '%s'` in the repository"
	return Flag{Kind: LentHost, Path: host, Reason: fmt.Sprintf(reason, host)}
}

// subject returns what the flag is about, in at most about n bytes.
func (f Flag) subject(n int) string {
	if f.Kind == LentHost {
		return text.Code(f.Path)
	}
	return text.Line(f.Path, n)
}

func (f Flag) same(other Flag) bool { return f.Path == other.Path && f.Reason == other.Reason }

// AddFlags adds the flags of one judgement, which may repeat those that the proof has from an earlier one.
// Each kind is cut by itself, so that many flags of one kind cannot hide another.
func (p *Proof) AddFlags(flags []Flag) {
	p.Flags = slices.Clone(p.Flags)
	listed := countByKind(p.Flags)
	seen := map[Flag]bool{}
	for _, f := range flags {
		f.Path = text.Line(f.Path, 200)
		seen[f] = true
		if at := slices.IndexFunc(p.Flags, f.same); at >= 0 {
			p.Flags[at] = f
		} else if listed[f.Kind] < maxOfAKind {
			p.Flags = append(p.Flags, f)
			listed[f.Kind]++
		}
	}
	counts := countByKind(slices.Collect(maps.Keys(seen)))
	for kind, n := range countByKind(p.Flags) {
		counts[kind] = max(counts[kind], n, p.FlagCounts[kind])
	}
	if len(counts) > 0 {
		p.FlagCounts = counts
	}
}

func countByKind(flags []Flag) map[FlagKind]int {
	counts := map[FlagKind]int{}
	for _, f := range flags {
		counts[f.Kind]++
	}
	return counts
}

// RaisesMoreThan reports whether the proof has a reason for a person to look that an earlier proof lacks.
func (p *Proof) RaisesMoreThan(earlier *Proof) bool {
	for _, f := range p.Flags {
		if !slices.ContainsFunc(earlier.Flags, f.same) {
			return true
		}
	}
	for kind, n := range p.FlagCounts {
		if n > max(earlier.FlagCounts[kind], maxOfAKind) {
			return true
		}
	}
	return false
}

// fewFlags is how many flags of a kind get a sentence each. More than that share one.
const fewFlags = 2

// Reasons says why a person must look, in a sentence or two for each kind of flag.
func (p *Proof) Reasons() (reasons []string) {
	var kinds []FlagKind
	byKind := map[FlagKind][]Flag{}
	for _, f := range p.Flags {
		if byKind[f.Kind] == nil {
			kinds = append(kinds, f.Kind)
		}
		byKind[f.Kind] = append(byKind[f.Kind], f)
	}
	for _, kind := range kinds {
		flags := byKind[kind]
		count := max(len(flags), p.FlagCounts[kind])
		if count > fewFlags {
			reasons = append(reasons, groupedReason(kind, flags, count))
			continue
		}
		for _, f := range flags {
			reasons = append(reasons, fmt.Sprintf("%s %s.", f.subject(200), f.Reason))
		}
	}
	return reasons
}

func groupedReason(kind FlagKind, flags []Flag, count int) string {
	var paths []string
	for _, f := range flags {
		paths = append(paths, f.subject(80))
	}
	what, known := severalFlags[kind]
	if !known {
		what = "files or tests need a look"
	}
	return fmt.Sprintf("%s %s: %s.", number(count), what, text.Some(paths, count, 3))
}
