package preset

import (
	"slices"
	"sort"
	"strings"
)

// Nearest gives up to n of the names, those most like the wanted one first.
func Nearest(wanted string, names []string, n int) []string {
	type scored struct {
		name  string
		score int
	}
	wanted = strings.ToLower(wanted)
	var ranked []scored // The best so far, in order.
	for _, name := range names {
		folded := strings.ToLower(name)

		// No fewer slips than this can turn one name into the other.
		apart := max(len(folded)-len(wanted), len(wanted)-len(folded))
		var score int
		switch {
		case len(wanted) > 2 && strings.Contains(folded, wanted):
			score = min(apart, 2) // "review" is near "code-reviewer".
		case len(ranked) == n && apart >= ranked[n-1].score:
			continue
		default:
			score = Distance(wanted, folded)
		}
		at := sort.Search(len(ranked), func(i int) bool { return ranked[i].score > score })
		ranked = slices.Insert(ranked, at, scored{name: name, score: score})
		ranked = ranked[:min(n, len(ranked))]
	}
	nearest := make([]string, len(ranked))
	for i := range nearest {
		nearest[i] = ranked[i].name
	}
	return nearest
}

// maxCompared bounds the work that a very long name can cause.
const maxCompared = 64

// Distance counts the slips of typing between two names: a byte added, dropped
// or changed, or two neighbours swapped.
func Distance(a, b string) int {
	a = a[:min(len(a), maxCompared)]
	b = b[:min(len(b), maxCompared)]

	// row[j] is the distance between a[:i] and b[:j]. It needs only the two rows before it.
	var rows [3][maxCompared + 1]uint8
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
