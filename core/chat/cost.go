package chat

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/clawcrew/clawcrew/core/budget"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
)

// Costs is what a gateway has spent over some days.
type Costs struct {
	// Days has each day's usage by project, the newest day first. A day with no usage is left out.
	Days []DayCost `json:"days"`
	// Projects and Total are the sums over those days.
	Projects map[string]budget.Usage `json:"projects"`
	Total    budget.Usage            `json:"total"`

	span int
}

// DayCost is one day of Costs.
type DayCost struct {
	Date     string                  `json:"date"`
	Projects map[string]budget.Usage `json:"projects"`
	Total    budget.Usage            `json:"total"`
}

// CostDays reads how many days a person asks for, of those that are kept. With no number it is a week.
func CostDays(typed string, kept int) (int, error) {
	if typed == "" {
		return 7, nil
	}
	days, err := strconv.Atoi(typed)
	if err != nil || days < 1 || days > kept {
		const format = "%q is not a number of days from 1 to %d, which is how many the gateway keeps"
		return 0, task.Refuse(task.BadInput, format, text.Line(typed, 40), kept)
	}
	return days, nil
}

// SumCosts adds up the last few days, today included, of a record of usage by date and project.
func SumCosts(byDate map[string]map[string]budget.Usage, days int, today time.Time) Costs {
	costs := Costs{Days: []DayCost{}, Projects: map[string]budget.Usage{}, span: days}
	for ago := range days {
		// Noon is on every day, also when the clocks change.
		noon := time.Date(today.Year(), today.Month(), today.Day()-ago, 12, 0, 0, 0, today.Location())
		date := noon.Format(time.DateOnly)
		day := DayCost{Date: date, Projects: byDate[date]}
		for project, used := range day.Projects {
			day.Total = day.Total.Plus(used)
			costs.Projects[project] = costs.Projects[project].Plus(used)
		}
		if len(day.Projects) > 0 {
			costs.Days = append(costs.Days, day)
			costs.Total = costs.Total.Plus(day.Total)
		}
	}
	return costs
}

func (c Costs) String() string {
	const scope = "This counts workers, reviewers, and the PM when FleetMind wakes it. " +
		"Your own conversations with the PM are not in it."
	when := "today"
	if c.span > 1 {
		when = fmt.Sprintf("in the last %d days", c.span)
	}
	if len(c.Days) == 0 {
		return "This gateway has spent nothing " + when + ".\n" + scope
	}
	lines := []string{fmt.Sprintf("This gateway has spent %s: %s", when, c.Total)}
	lines = append(lines, projectLines(c.Projects)...)
	lines = append(lines, scope)
	if c.span > 1 {
		for _, day := range c.Days {
			lines = append(lines, "", fmt.Sprintf("%s: %s", day.Date, day.Total))
			lines = append(lines, projectLines(day.Projects)...)
		}
	}
	return strings.Join(lines, "\n")
}

func projectLines(projects map[string]budget.Usage) (lines []string) {
	for _, name := range slices.Sorted(maps.Keys(projects)) {
		lines = append(lines, fmt.Sprintf("  %s: %s", cmp.Or(text.Line(name, 60), "(no project)"), projects[name]))
	}
	return lines
}
