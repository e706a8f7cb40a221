// Package budget is the arithmetic of tokens and money: what may be spent, and what has been.
package budget

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/clawcrew/clawcrew/core/text"
)

// Budget is how much may be spent. A part that is 0 has no limit.
type Budget struct {
	Tokens int64 `json:"tokens,omitempty"`
	// Cost is in US dollars.
	Cost float64 `json:"cost,omitempty"`
}

// speck is the tolerance in comparing costs: less than any call costs, and far more than the rounding error of a sum.
const speck = 1e-9

// IsSet reports whether there is any limit.
func (b Budget) IsSet() bool { return b != Budget{} }

// Or fills the parts that have no limit from another budget.
func (b Budget) Or(other Budget) Budget {
	return Budget{Tokens: cmp.Or(b.Tokens, other.Tokens), Cost: cmp.Or(b.Cost, other.Cost)}
}

// Tighter returns the lower limit of each part.
func (b Budget) Tighter(other Budget) Budget {
	first := b.Or(other)
	second := other.Or(b)
	return Budget{Tokens: min(first.Tokens, second.Tokens), Cost: min(first.Cost, second.Cost)}
}

// SpentBy reports whether some usage has reached either limit.
func (b Budget) SpentBy(u Usage) bool { return b.tokensSpentBy(u) || b.costSpentBy(u) }

func (b Budget) tokensSpentBy(u Usage) bool { return b.Tokens > 0 && u.Tokens >= b.Tokens }
func (b Budget) costSpentBy(u Usage) bool   { return b.Cost > 0 && u.Cost >= b.Cost-speck }

// Remaining returns what remains after some usage. Since 0 would mean no limit, a part that is spent keeps an amount so
// small that any call exceeds it.
func (b Budget) Remaining(u Usage) (left Budget) {
	if b.Tokens > 0 {
		left.Tokens = max(b.Tokens-u.Tokens, 1)
	}
	if b.Cost > 0 {
		left.Cost = max(b.Cost-u.Cost-speck, speck)
	}
	return left
}

// Rounded returns the budget with its money in whole cents, and no lower.
func (b Budget) Rounded() Budget {
	b.Cost = math.Ceil(100*b.Cost-1e-6) / 100
	return b
}

func (b Budget) String() string {
	var parts []string
	if b.Tokens > 0 {
		parts = append(parts, text.Count(b.Tokens, "token"))
	}
	if b.Cost > 0 {
		parts = append(parts, "$"+dollars(b.Cost))
	}
	return strings.Join(parts, " or ")
}

// Raised returns twice what has been used, for each part that is spent.
func (b Budget) Raised(u Usage) (raised Budget) {
	if b.tokensSpentBy(u) {
		raised.Tokens = 2 * u.Tokens
	}
	if b.costSpentBy(u) {
		raised.Cost = 2 * u.Cost
	}
	return raised.Rounded()
}

// Arguments returns the budget as a person types it.
func (b Budget) Arguments() string {
	var words []string
	if b.Tokens > 0 {
		words = append(words, fmt.Sprint("maxTokens=", b.Tokens))
	}
	if b.Cost > 0 {
		words = append(words, "maxCost="+dollars(b.Cost))
	}
	return strings.Join(words, " ")
}

// dollars writes an amount in whole cents, or with more digits if it has a fraction of a cent.
func dollars(amount float64) string {
	if math.Abs(amount*100-math.Round(amount*100)) > 1e-6 {
		return strconv.FormatFloat(amount, 'g', 6, 64)
	}
	return strings.TrimSuffix(fmt.Sprintf("%.2f", amount), ".00")
}

// Check says what is wrong with a budget that someone has given.
func (b Budget) Check() error {
	if b.Tokens < 0 {
		return errors.New("maxTokens is a number of tokens above 0")
	}
	if b.Cost < 0 || math.IsNaN(b.Cost) || b.Cost > 1e9 {
		return errors.New("maxCost is an amount of dollars above 0, such as 2.50")
	}
	return nil
}
