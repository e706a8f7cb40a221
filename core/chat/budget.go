package chat

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/clawcrew/clawcrew/core/budget"
	"github.com/clawcrew/clawcrew/core/task"
)

// A budget is named, as in maxCost=5, or is a bare number that starts the answer.
var (
	namedTokens = regexp.MustCompile(`(?i)(?:^|\s)(?:--?|—)?max-?tokens[\s=:]+(\d[\d,_]*(?:\.\d+)?)([km]?)(?:\s+|$)`)
	namedCost   = regexp.MustCompile(`(?i)(?:^|\s)(?:--?|—)?max-?cost[\s=:]+\$?(\S*\d\S*?)\$?\.?(?:\s+|$)`)
	bareTokens  = regexp.MustCompile(`(?i)^(\d[\d,_]*(?:\.\d+)?)([km]?)(?: tokens)?(?:\s+|$)`)
	bareCost    = regexp.MustCompile(`^\$?(\d[\d.,]*)\$?(?: dollars)?$`)

	decimalComma    = regexp.MustCompile(`^(\d+),(\d\d?)$`)
	digitSeparators = strings.NewReplacer(",", "", "_", "")
	tokenScales     = map[string]float64{"": 1, "k": 1e3, "m": 1e6}
)

// mostTokens keeps an absurd number within an int64.
const mostTokens = 1e15

// Budget takes the limits that an answer names out of it.
func Budget(note string) (b budget.Budget, rest string) {
	b.Tokens, rest = cutTokens(namedTokens, note)
	b.Cost, rest = cutCost(namedCost, rest)
	return b, rest
}

// bareBudget reads a bare number as the limit that has stopped a task. For any other task, it is only words.
func bareBudget(t *task.Task, note string) (b budget.Budget, rest string) {
	switch {
	case t == nil || t.BlockCause() != task.ByBudget:
		rest = note
	case t.Overspent().Offer.Cost > 0:
		b.Cost, rest = cutCost(bareCost, note)
	default:
		b.Tokens, rest = cutTokens(bareTokens, note)
	}
	return b, rest
}

// cutMatch takes a pattern's first match out of a note. It returns the pattern's groups, or nil if nothing matches.
func cutMatch(pattern *regexp.Regexp, note string) (groups []string, rest string) {
	at := pattern.FindStringIndex(note)
	if at == nil {
		return nil, note
	}
	return pattern.FindStringSubmatch(note)[1:], strings.TrimSpace(note[:at[0]] + " " + note[at[1]:])
}

// cutTokens takes a number of tokens out of a note.
func cutTokens(pattern *regexp.Regexp, note string) (tokens int64, rest string) {
	groups, rest := cutMatch(pattern, note)
	if groups == nil {
		return 0, rest
	}
	number, _ := strconv.ParseFloat(digitSeparators.Replace(groups[0]), 64) // The pattern admits only numbers.
	scale := tokenScales[strings.ToLower(groups[1])]
	return int64(min(number*scale, mostTokens)), rest
}

// cutCost takes an amount of dollars out of a note.
// An amount that could be read in two ways, such as 1,000, comes back negative, so that it is refused.
func cutCost(pattern *regexp.Regexp, note string) (cost float64, rest string) {
	groups, rest := cutMatch(pattern, note)
	if groups == nil {
		return 0, rest
	}
	cost, err := strconv.ParseFloat(decimalComma.ReplaceAllString(groups[0], "$1.$2"), 64)
	if err != nil || cost == 0 {
		return -1, rest
	}
	return cost, rest
}
