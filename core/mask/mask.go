// Package mask hides the secrets in a command line, so that the line can be kept and shown.
// It goes by names and shapes. In doubt it hides too much, and it cannot know a secret that looks like any other word.
package mask

import (
	"cmp"
	"math"
	"net/url"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/text"
)

// Hidden stands where a secret was.
const Hidden = "***"

const (
	// minKnown is the length of the shortest known value that is hidden. Shorter ones, such as "1" and "test", are
	// in every other line.
	minKnown = 6
	// minCutOff is how much of a known value must be at the end of a line that was cut short, to be hidden.
	minCutOff = 3
)

// span is the bytes of a line from start up to end.
type span struct{ start, end int }

// Line returns s on one line, with Hidden in place of each known value and of all that looks like a secret.
// Cut the result, and not s. If s was cut before, it must end in [text.Ellipsis].
func Line(s string, known ...string) string {
	line := oneLine(s)
	secrets := slices.Concat(knownValues(line, known), namedValues(line), shapedValues(line))
	slices.SortFunc(secrets, func(a, b span) int { return cmp.Compare(a.start, b.start) })

	var masked strings.Builder
	done := 0
	for _, secret := range secrets {
		if secret.start == secret.end {
			continue
		}
		joinsTheLast := done > 0 && secret.start <= done
		if !joinsTheLast {
			masked.WriteString(line[done:secret.start])
			masked.WriteString(Hidden)
		}
		done = max(done, secret.end)
	}
	masked.WriteString(line[done:])
	return masked.String()
}

func oneLine(s string) string { return text.Line(s, math.MaxInt) }

// knownValues finds the given values, as they are and as a URL would have them.
func knownValues(line string, known []string) (found []span) {
	for _, value := range known {
		if len(oneLine(value)) < minKnown {
			continue
		}
		for _, form := range []string{oneLine(value), url.QueryEscape(value), url.PathEscape(value)} {
			found = append(found, occurrences(line, form)...)
			found = append(found, cutOff(line, form)...)
		}
	}
	return found
}

// occurrences includes those that overlap.
func occurrences(line, value string) (found []span) {
	for from := 0; ; {
		offset := strings.Index(line[from:], value)
		if offset < 0 {
			return found
		}
		start := from + offset
		found = append(found, span{start, start + len(value)})
		from = start + 1
	}
}

// cutOff finds the start of a value at the end of a line that was cut short.
func cutOff(line, value string) []span {
	kept, wasCut := strings.CutSuffix(line, text.Ellipsis)
	if !wasCut {
		return nil
	}
	for length := min(len(value), len(kept)); length >= minCutOff; length-- {
		if strings.HasSuffix(kept, value[:length]) {
			return []span{{len(kept) - length, len(kept)}}
		}
	}
	return nil
}
