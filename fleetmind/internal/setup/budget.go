package setup

import (
	"errors"
	"fmt"
	"slices"

	"github.com/clawcrew/clawcrew/core/budget"
	"github.com/clawcrew/clawcrew/core/notice"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config"
)

// The budgets that a new team gets. Cached tokens count in full, so the task's budget in tokens has
// room for an ordinary task: 150 calls of 100,000 each.
var (
	taskBudget = budget.Budget{Tokens: 20_000_000, Cost: 15}
	planBudget = budget.Budget{Cost: 75}
	dayBudget  = budget.Budget{Tokens: 200_000_000, Cost: 150}
)

func (o *Options) checkBudgets() error {
	if min(o.MaxTokens, o.MaxTokensPerDay) < 0 || min(o.MaxCost, o.MaxPlanCost, o.MaxCostPerDay) < 0 {
		return errors.New("a budget cannot be negative")
	}
	return nil
}

// chooseBudget returns what the flags ask for, over what the config has. With neither, it proposes the
// usual budget: in money if the prices are known, and else in tokens.
func (p *planner) chooseBudget(flags, have, usual budget.Budget) budget.Budget {
	if given := flags.Or(have); given.IsSet() {
		return given
	}
	if p.priced() {
		return budget.Budget{Cost: usual.Cost}
	}
	return budget.Budget{Tokens: usual.Tokens}
}

// priced reports whether the host has a price for every model that the team's tasks run on.
func (p *planner) priced() bool {
	lacksPrice := func(id string) bool { return !p.agent(id).priced() }
	return !lacksPrice(p.reviewer) && !slices.ContainsFunc(p.workers, lacksPrice)
}

// setBudgets proposes budgets only for a new project. Any other gets just what the flags ask for.
func (p *planner) setBudgets(want *config.Project, isNew bool) {
	var usualTask, usualPlan budget.Budget
	if isNew {
		usualTask = taskBudget
		usualPlan = planBudget
	}
	taskFlags := budget.Budget{Tokens: p.MaxTokens, Cost: p.MaxCost}
	perTask := p.chooseBudget(taskFlags, budget.Budget{Tokens: want.MaxTokens, Cost: want.MaxCost}, usualTask)
	want.MaxTokens = perTask.Tokens
	want.MaxCost = perTask.Cost

	perPlan := p.chooseBudget(budget.Budget{Cost: p.MaxPlanCost}, budget.Budget{Cost: want.MaxPlanCost}, usualPlan)
	want.MaxPlanCost = perPlan.Cost

	if max(want.MaxCost, want.MaxPlanCost, p.MaxCostPerDay, p.have.MaxCostPerDay) > 0 {
		p.askForPrices()
	}
}

// askForPrices names each of the team's models that has no price. A limit that a person has chosen is never dropped.
func (p *planner) askForPrices() {
	var unpriced []string
	for _, id := range append(slices.Clone(p.workers), p.reviewer) {
		for _, model := range p.agent(id).Models {
			if !model.Priced && !slices.Contains(unpriced, model.Name) {
				unpriced = append(unpriced, model.Name)
			}
		}
	}
	for _, model := range unpriced {
		fmt.Fprintln(p.out, "Under a limit in money, tasks wait for their model's price.", notice.AskForPrice(model))
	}
}

func (p *planner) planDayBudget() {
	flags := budget.Budget{Tokens: p.MaxTokensPerDay, Cost: p.MaxCostPerDay}
	perDay := p.chooseBudget(flags, p.have.PerDay(), dayBudget)
	p.set(ConfigPath+".maxTokensPerDay", p.have.MaxTokensPerDay, perDay.Tokens)
	p.set(ConfigPath+".maxCostPerDay", p.have.MaxCostPerDay, perDay.Cost)
}
