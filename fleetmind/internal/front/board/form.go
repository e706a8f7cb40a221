package board

import (
	"net/url"
	"strconv"
	"strings"
	"unicode"

	"github.com/clawcrew/clawcrew/core/budget"
	"github.com/clawcrew/clawcrew/core/chat"
	"github.com/clawcrew/clawcrew/core/task"
)

// maxForm holds a task's longest texts, percent-encoded.
const maxForm = 1 << 20

// form is what the browser sent.
type form url.Values

func (f form) text(name string) string {
	return strings.TrimSpace(strings.ReplaceAll(url.Values(f).Get(name), "\r\n", "\n"))
}

func (f form) names(name string) []string {
	return strings.FieldsFunc(f.text(name), func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

func (f form) globs(name string) []string { return chat.Items(f.text(name)) }

// version returns the DecisionVersion of the task or the plan, as the page showed it. No decision goes without one.
func (f form) version(of string) (string, error) {
	if f.text("version") == "" {
		return "", task.Refuse(task.BadInput, "the form must name the %s that was on screen; load the page again", of)
	}
	return f.text("version"), nil
}

// edit returns the parts that were sent. The page sends only those that the person has changed.
func (f form) edit() task.Edit {
	return task.Edit{
		Description:      ifSent(f, "description", f.text),
		DefinitionOfDone: ifSent(f, "done", f.text),
		Paths:            ifSent(f, "paths", f.globs),
		After:            ifSent(f, "after", f.names),
	}
}

func ifSent[T any](f form, name string, read func(string) T) *T {
	if !url.Values(f).Has(name) {
		return nil
	}
	return new(read(name))
}

// budget reads the fields tokens and cost. One that is empty sets no limit.
func (f form) budget() (b budget.Budget, err error) {
	if tokens := f.text("tokens"); tokens != "" {
		b.Tokens, err = strconv.ParseInt(tokens, 10, 64)
		if err != nil || b.Tokens <= 0 {
			return b, task.Refuse(task.BadInput, "a budget is a whole number of tokens above 0")
		}
	}
	const badCost = "a budget in money is an amount of dollars above 0, such as 2.50"
	if cost := f.text("cost"); cost != "" {
		b.Cost, err = strconv.ParseFloat(cost, 64)
		if err != nil || b.Cost <= 0 {
			return b, task.Refuse(task.BadInput, badCost)
		}
	}
	if b.Check() != nil { // Such as NaN, which ParseFloat accepts.
		return b, task.Refuse(task.BadInput, badCost)
	}
	return b, nil
}
