package roster

import (
	"slices"

	"github.com/clawcrew/clawcrew/core/task"
)

// Load is how many tasks each worker has in hand or ahead of it.
type Load map[string]int

// LoadOf counts open tasks. One that is blocked on a question keeps nobody busy.
func LoadOf(open []task.Task) Load {
	load := Load{}
	for i := range open {
		if t := &open[i]; t.Status != task.Blocked || t.Waiting() {
			load[t.Worker]++
		}
	}
	return load
}

// LeastBusy picks a worker. It prefers those that this gateway wakes, since they are known to be there.
func (team Team) LeastBusy(load Load) (string, error) {
	workers := team.Served
	if len(workers) == 0 {
		workers = team.workerNames()
	}
	if len(workers) == 0 {
		const problem = "no worker is named, and workerAgentIds has none to choose from; name one"
		return "", task.Refuse(task.BadInput, problem)
	}
	return slices.MinFunc(workers, func(a, b string) int { return load[a] - load[b] }), nil
}
