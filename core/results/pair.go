package results

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/changeset"
)

// Rename is a test that has another name after a change.
type Rename struct{ Was, Now string }

// maxCandidates bounds the search for a test's new name. A test that is not paired counts as lost.
const maxCandidates = 200

// testName is a test's name in parts.
type testName struct {
	// place is the package, file or class. It is "" for a runner that names none.
	place string
	// own has the suites, the test, and then any subtests or parameters.
	own []string
}

func parseName(name string) (n testName) {
	parts := strings.Split(name, separator)
	if len(parts) > 1 {
		n.place = parts[0]
		parts = parts[1:]
	}
	for _, part := range parts {
		n.own = append(n.own, strings.FieldsFunc(part, func(r rune) bool { return r == '/' || r == '[' })...)
	}
	return n
}

// key joins the test's own parts, but for the one at an index.
func (n testName) key(but int) string {
	parts := slices.Clone(n.own)
	if but >= 0 {
		parts[but] = ""
	}
	return strings.Join(parts, "\n")
}

// isIn reports whether the test's place could stand for a file.
func (n testName) isIn(file string) bool {
	if path.Ext(file) == ".go" { // Go names the package.
		dir := path.Dir(file)
		return dir == "." || strings.HasSuffix("/"+n.place, "/"+dir)
	}
	return strings.Contains(n.place, strings.TrimSuffix(path.Base(file), path.Ext(file)))
}

// pairing finds the tests of the base again, among those that only the change has.
type pairing struct {
	diffs []changeset.Diff
	// sources are the files that tests have moved from.
	sources []string
	// unpaired has those new tests under each of their keys.
	unpaired map[string][]string
	taken    map[string]bool
	// replaced remembers what the diffs show, since all of a test's subtests ask the same.
	replaced map[Rename]bool
}

// FollowTests gives the Base's tests the names that they have after the change, so that one which was moved or
// renamed is neither lost nor new. It goes by the change's diffs, and by the files that tests have moved from.
func (e *Evidence) FollowTests(diffs []changeset.Diff, sources []string) {
	p := pairing{
		diffs:    diffs,
		sources:  sources,
		unpaired: map[string][]string{},
		taken:    map[string]bool{},
		replaced: map[Rename]bool{},
	}
	for _, name := range e.Change.Named(func(name string, _ Status) bool { return e.Base.Tests[name] == "" }) {
		parsed := parseName(name)
		for but := -1; but < len(parsed.own); but++ {
			p.unpaired[parsed.key(but)] = append(p.unpaired[parsed.key(but)], name)
		}
	}
	missing := e.Base.Named(func(name string, _ Status) bool { return e.Change.Tests[name] == "" })
	if len(missing) == 0 || len(p.unpaired) == 0 {
		return
	}
	followed := *e.Base
	followed.Tests = maps.Clone(e.Base.Tests)
	follow := func(was, now string) {
		p.taken[now] = true
		followed.Tests[now] = followed.Tests[was]
		delete(followed.Tests, was)
	}
	var unmoved []string
	for _, was := range missing {
		if now := p.movedTo(was); now != "" {
			follow(was, now)
		} else {
			unmoved = append(unmoved, was)
		}
	}
	told := map[Rename]bool{}
	for _, was := range unmoved {
		now, part := p.renamedTo(was)
		if now == "" {
			continue
		}
		follow(was, now)
		if !told[part] { // A test's subtests are renamed with it.
			told[part] = true
			e.Renamed = append(e.Renamed, Rename{Was: was, Now: now})
		}
	}
	e.Base = &followed
}

// mayHaveMoved reports whether a test was in a file that tests have moved from.
func (p *pairing) mayHaveMoved(test testName) bool { return slices.ContainsFunc(p.sources, test.isIn) }

// candidates returns the first new tests that have a key, and are not paired yet.
func (p *pairing) candidates(key string) []string {
	names := p.unpaired[key]
	for len(names) > 0 && p.taken[names[0]] {
		names = names[1:]
	}
	p.unpaired[key] = names
	first := slices.Clone(names[:min(len(names), maxCandidates)])
	return slices.DeleteFunc(first, func(name string) bool { return p.taken[name] })
}

// movedTo returns the test that has the same name in another place, or "".
func (p *pairing) movedTo(name string) string {
	test := parseName(name)
	found := p.candidates(test.key(-1))
	if len(found) == 0 || !p.mayHaveMoved(test) {
		return ""
	}
	return found[0]
}

// renamedTo returns the test whose name differs in one part, if a changed line shows that, and that part.
func (p *pairing) renamedTo(name string) (now string, part Rename) {
	test := parseName(name)
	for i := range test.own {
		for _, candidate := range p.candidates(test.key(i)) {
			other := parseName(candidate)
			if len(other.own) != len(test.own) || other.place != test.place && !p.mayHaveMoved(test) {
				continue
			}
			part := Rename{Was: lastSegment(test.own[i]), Now: lastSegment(other.own[i])}
			if p.isShown(part) {
				return candidate, part
			}
		}
	}
	return "", Rename{}
}

// lastSegment returns a part of a name as the source has it: without Rust's modules, or the end of pytest's brackets.
func lastSegment(part string) string {
	if at := strings.LastIndex(part, "::"); at >= 0 {
		part = part[at+len("::"):]
	}
	return strings.TrimSuffix(part, "]")
}

func (p *pairing) isShown(part Rename) bool {
	shown, known := p.replaced[part]
	if !known {
		shown = part.Was != part.Now && changeset.Replaces(p.diffs, part.Was, part.Now)
		p.replaced[part] = shown
	}
	return shown
}
