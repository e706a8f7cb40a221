// Package mutate puts small faults into the changed lines of code, so that a change's tests can be tested.
// It chooses the faults, picks the commands to run on each, and reads from their results whether a test noticed.
package mutate

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/changeset"
	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/text"
)

// File is a file as a change leaves it, with the hunks that the change has made.
type File struct {
	Path, Source string
	Hunks        []changeset.Hunk
}

// Fault is one way to break one line.
type Fault struct {
	Path string
	// Line counts from 1.
	Line int
	// Was and Becomes are the line without the space around it.
	Was, Becomes string
	// Drops says that Becomes only holds the place of a statement.
	Drops bool
}

// Apply returns a file's source with the fault in it. It reports false if the source lacks the fault's line.
func (f Fault) Apply(source string) (string, bool) {
	lines := strings.Split(source, "\n")
	if f.Line < 1 || f.Line > len(lines) || trimLine(lines[f.Line-1]) != f.Was {
		return source, false
	}
	lines[f.Line-1] = strings.Replace(lines[f.Line-1], f.Was, f.Becomes, 1)
	return strings.Join(lines, "\n"), true
}

const byteOrderMark = "\ufeff"

func trimLine(whole string) string {
	return strings.TrimSpace(strings.TrimPrefix(whole, byteOrderMark))
}

// Mutant returns the fault as a proof keeps it.
func (f Fault) Mutant() proof.Mutant {
	m := proof.Mutant{Path: text.Line(f.Path, 200), Line: f.Line, Was: text.Line(f.Was, proof.MaxCode)}
	if !f.Drops {
		m.Became = text.Line(f.Becomes, proof.MaxCode)
	}
	return m
}

// SyntaxError is a line that none of the languages can parse.
const SyntaxError = "\n)]} not code {[(\n"

// Choose returns the faults that fit the files' changed lines, in the order in which to try them. The files take
// turns, and so do the lines of a file. The order depends on paths and on the lines' text, and not on their numbers,
// so it stays the same when the branch moves.
func Choose(files []File) []Fault {
	byFile := map[string][]Fault{}
	for _, file := range files {
		byFile[shuffleKey(file.Path)] = faultsIn(file)
	}
	return takeTurns(byFile)
}

// FewFiles returns at most n of some paths, chosen by the paths alone.
func FewFiles(paths []string, n int) []string {
	byKey := func(a, b string) int { return cmp.Compare(shuffleKey(a), shuffleKey(b)) }
	sorted := slices.SortedFunc(slices.Values(paths), byKey)
	return sorted[:min(len(sorted), n)]
}

func faultsIn(file File) []Fault {
	source := strings.TrimPrefix(file.Source, byteOrderMark)
	if !IsCode(file.Path) || isGenerated(source) {
		return nil
	}
	lang := languageOf(file.Path)
	lines := lang.read(source)
	byLine := map[string][]Fault{}
	repeats := map[string]int{}
	for _, hunk := range file.Hunks {
		first := max(hunk.Start, 1)
		last := min(hunk.Start+len(hunk.Added)-1, len(lines))
		for number := first; number <= last; number++ {
			l := lines[number-1]
			faults := lang.faultsOf(l)
			for i := range faults {
				faults[i].Path = file.Path
				faults[i].Line = number
				faults[i].Was = l.text
			}
			slices.SortStableFunc(faults, func(a, b Fault) int {
				return cmp.Compare(shuffleKey(a.Was+a.Becomes), shuffleKey(b.Was+b.Becomes))
			})
			repeats[l.text]++
			byLine[shuffleKey(fmt.Sprint(l.text, repeats[l.text]))] = faults
		}
	}
	return takeTurns(byLine)
}

// shuffleKey sorts texts in an order that looks random, and never changes.
func shuffleKey(s string) string {
	sum := sha256.Sum256([]byte(s))
	return string(sum[:])
}

// takeTurns returns the first fault of each group, in the order of their keys, then the second of each, and so on.
func takeTurns(groups map[string][]Fault) (all []Fault) {
	keys := slices.Sorted(maps.Keys(groups))
	for turn := 0; len(keys) > 0; turn++ {
		keys = slices.DeleteFunc(keys, func(key string) bool { return len(groups[key]) <= turn })
		for _, key := range keys {
			all = append(all, groups[key][turn])
		}
	}
	return all
}
