package budget

import (
	"fmt"

	"github.com/clawcrew/clawcrew/core/text"
)

// Usage is what some model calls have taken.
type Usage struct {
	Tokens int64 `json:"tokens"`
	// Cost is in US dollars, and 0 where the host knows no price.
	Cost float64 `json:"cost,omitempty"`
	// Unreported counts the calls for which the runtime reported no usage.
	Unreported int `json:"unreported,omitempty"`
}

// Plus returns the sum of two usages.
func (u Usage) Plus(v Usage) Usage {
	return Usage{Tokens: u.Tokens + v.Tokens, Cost: u.Cost + v.Cost, Unreported: u.Unreported + v.Unreported}
}

// NoCalls reports whether the usage shows no model call at all.
func (u Usage) NoCalls() bool { return u.Tokens == 0 && u.Unreported == 0 }

// Since returns what has been used since an earlier reading of the same meter.
func (u Usage) Since(earlier Usage) Usage {
	return Usage{
		Tokens:     max(u.Tokens-earlier.Tokens, 0),
		Cost:       max(u.Cost-earlier.Cost, 0),
		Unreported: max(u.Unreported-earlier.Unreported, 0),
	}
}

// String never says 0 for what is not known.
func (u Usage) String() string {
	words := text.Count(u.Tokens, "token")
	switch {
	case u.Tokens == 0:
		return "unknown"
	case u.Unreported > 0:
		words = "at least " + words
	}
	switch {
	case u.Cost >= 0.005:
		words += fmt.Sprintf(" ($%.2f)", u.Cost)
	case u.Cost > 0:
		words += " (under $0.01)"
	}
	return words
}

// Reading is the running total of one run and its descendants.
type Reading struct {
	Meter string `json:"meter"`
	Usage
}

// Spend is what a task has taken, over all its runs.
type Spend struct {
	Usage
	// Readings are the latest of the last few meters, by which none is counted twice.
	Readings []Reading `json:"readings,omitempty"`
}
