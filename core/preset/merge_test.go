package preset

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func good(path, name string) *File { return &File{Path: path, Preset: Preset{Name: name}} }

func broken(path, name, stem string) *File {
	return &File{Path: path, Stem: stem, Preset: Preset{Name: name}, Problems: []Problem{{path, 3, Error, "is broken"}}}
}

func TestFind(t *testing.T) {
	lower := Tier{Name: "low", Files: []*File{good("low/r.md", "reviewer"), good("low/c.md", "coder")}}
	for name, c := range map[string]struct {
		upper Tier
		want  string
	}{
		"higher tier wins in any letter case": {Tier{Files: []*File{good("up.md", "Reviewer")}}, "found up.md"},
		"broken file holds its name":          {Tier{Files: []*File{broken("up.md", "reviewer", "up")}}, "up.md:3: is broken"},
		"nameless broken file holds its stem": {Tier{Files: []*File{broken("reviewer.md", "", "reviewer")}}, "reviewer.md:3"},
		"broken file of another name":         {Tier{Files: []*File{broken("reviewer.md", "other", "reviewer")}}, "found low/r.md"},
		"given name beats a guessed one":      {Tier{Files: []*File{broken("a/reviewer.md", "", "reviewer"), good("b.md", "reviewer")}}, "found b.md"},
		"two of one name":                     {Tier{Files: []*File{good("a.md", "reviewer"), good("b.md", "reviewer")}}, "a.md and b.md are both named"},
		"good and broken of one name":         {Tier{Files: []*File{good("a.md", "reviewer"), broken("b.md", "reviewer", "b")}}, "a.md and b.md are both named"},
		"unread folder hides lower tiers":     {Tier{Unread: []Problem{{"deep", 1, Error, "too deep"}}}, "deep:1: too deep"},
		"unread folder spares its own tier":   {Tier{Files: []*File{good("up.md", "reviewer")}, Unread: []Problem{{}}}, "found up.md"},
	} {
		entry, err := Merge(c.upper, lower).Find("reviewer")
		got := fmt.Sprint(err)
		if err == nil {
			got = "found " + entry.Path
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
	if _, err := Merge(lower).Find("revew"); !strings.Contains(fmt.Sprint(err), "nearest are: reviewer, coder") {
		t.Errorf("got %v", err)
	}
}

func TestOnlyASoleSoundFileOfTheHighestTierRuns(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tiers := make([]Tier, 3)
		for i := range tiers {
			tiers[i].Name = fmt.Sprint(i)
			for j, name := range rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c"}), 0, 4).Draw(t, "names") {
				file := good(fmt.Sprint(i, "/", j), name)
				if rapid.Bool().Draw(t, "broken") {
					file = broken(file.Path, name, "")
				}
				tiers[i].Files = append(tiers[i].Files, file)
			}
		}
		var want, got *File
		for _, tier := range tiers {
			named := slices.DeleteFunc(slices.Clone(tier.Files), func(f *File) bool { return f.Name != "a" })
			if len(named) > 0 {
				if len(named) == 1 && named[0].Err() == nil {
					want = named[0]
				}
				break
			}
		}
		if entry, err := Merge(tiers...).Find("a"); err == nil {
			got = entry.File
		}
		if got != want {
			t.Fatalf("got %+v, want %+v", got, want)
		}
	})
}
