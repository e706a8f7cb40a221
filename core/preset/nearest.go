package preset

import (
	"cmp"
	"slices"
	"strings"
)

// Nearest gives up to n of the names, those most like the wanted one first.
func Nearest(wanted string, names []string, n int) []string {
	type scored struct {
		name  string
		score int
	}
	wanted = strings.ToLower(wanted)
	ranked := make([]scored, len(names))
	for i, name := range names {
		folded := strings.ToLower(name)
		ranked[i] = scored{name, Distance(wanted, folded)}
		if len(wanted) > 2 && strings.Contains(folded, wanted) {
			ranked[i].score = min(ranked[i].score, 2) // "review" is near "code-reviewer".
		}
	}
	slices.SortStableFunc(ranked, func(a, b scored) int { return cmp.Compare(a.score, b.score) })
	nearest := make([]string, min(n, len(ranked)))
	for i := range nearest {
		nearest[i] = ranked[i].name
	}
	return nearest
}

// compared bounds the work that a very long name can cause.
const compared = 64

// Distance counts the slips of typing between two names: a byte added, dropped
// or changed, or two neighbours swapped.
func Distance(a, b string) int {
	a, b = a[:min(len(a), compared)], b[:min(len(b), compared)]
	var rows [3][compared + 1]uint8
	twoBack, last, row := &rows[0], &rows[1], &rows[2]
	for j := 1; j <= len(b); j++ {
		last[j] = last[j-1] + 1
	}
	for i := 1; i <= len(a); i++ {
		row[0] = last[0] + 1
		for j := 1; j <= len(b); j++ {
			row[j] = min(last[j], row[j-1], last[j-1]) + 1
			if a[i-1] == b[j-1] {
				row[j] = last[j-1]
			} else if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], twoBack[j-2]+1)
			}
		}
		twoBack, last, row = last, row, twoBack
	}
	return int(last[len(b)])
}
