package proof

import "slices"

// AboutTests reports whether a kind of flag concerns only tests. A kind that this release does not know does not.
func (k FlagKind) AboutTests() bool {
	return slices.Contains(
		[]FlagKind{TestLost, TestRenamed, TestFileGone, TestShorter, TestWeakened, TestEdited, TestUntried},
		k,
	)
}

// Kinds returns the kind of every flag that was raised, listed or not, in a fixed order.
// The flags of an earlier release have the kind "".
func (p *Proof) Kinds() (kinds []FlagKind) {
	for kind, n := range p.FlagCounts {
		if n > 0 {
			kinds = append(kinds, kind)
		}
	}
	for _, f := range p.Flags {
		if p.FlagCounts[f.Kind] == 0 { // Without a count, nothing says what was cut from the list.
			kinds = append(kinds, "")
		}
	}
	slices.Sort(kinds)
	return slices.Compact(kinds)
}

// FlagsOnlyTests reports whether every reason for a person to look, if there is any, is about tests.
func (p *Proof) FlagsOnlyTests() bool {
	return !slices.ContainsFunc(p.Kinds(), func(k FlagKind) bool { return !k.AboutTests() })
}
