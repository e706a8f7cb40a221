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

// speck is less than any call costs. Sums of prices are off by far less.
const speck = 1e-9

// IsSet reports whether there is any limit.
func (b Budget) IsSet() bool { return b != Budget{} }

// Or fills the parts that have no limit from another budget.
func (b Budget) Or(other Budget) Budget {
	return Budget{cmp.Or(b.Tokens, other.Tokens), cmp.Or(b.Cost, other.Cost)}
}

// Tighter returns the lower of each part.
func (b Budget) Tighter(other Budget) Budget {
	b, other = b.Or(other), other.Or(b)
	return Budget{min(b.Tokens, other.Tokens), min(b.Cost, other.Cost)}
}

// SpentBy reports whether some usage has reached either part.
func (b Budget) SpentBy(u Usage) bool {
	return b.Tokens > 0 && u.Tokens >= b.Tokens || b.Cost > 0 && u.Cost >= b.Cost-speck
}

// Remaining returns what remains after some usage. A part that is spent leaves a trace, which any call passes.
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
	if (Budget{Tokens: b.Tokens}).SpentBy(u) {
		raised.Tokens = 2 * u.Tokens
	}
	if (Budget{Cost: b.Cost}).SpentBy(u) {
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

// dollars has whole cents, unless those would be wrong.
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
