package board

import (
	"context"
	"slices"

	"github.com/clawcrew/clawcrew/core/preset"
	"github.com/clawcrew/clawcrew/core/task"
)

// tasksOfWorker lists all the tasks of the address's worker, whatever their stages.
func (p *page) tasksOfWorker(ctx context.Context) (*list, error) {
	counts, err := p.board.catalog.Count(ctx, p.scope(), p.now)
	if err != nil {
		return nil, err
	}
	l, err := p.list(ctx, "", counts, p.part())
	if err != nil {
		return nil, err
	}
	for _, need := range task.Needs() {
		if n := counts.Needs[need]; n > 0 {
			l.Kinds = append(l.Kinds, needCount{Need: need, Count: n})
		}
	}
	for _, n := range counts.Stages {
		l.Total += n
	}
	return l, nil
}

// checkWorker refuses an address whose worker is neither in the team nor has any task.
func (p *page) checkWorker(ctx context.Context) error {
	if p.Worker == "" || slices.Contains(p.Workers, p.Worker) {
		return nil
	}
	withTasks, err := p.board.catalog.Workers(ctx) // Another gateway may serve some.
	if err != nil || slices.Contains(withTasks, p.Worker) {
		return err
	}
	const few = 20
	known := slices.Compact(slices.Sorted(slices.Values(slices.Concat(p.Workers, withTasks))))
	p.KnownWorkers = preset.Nearest(p.Worker, known, few)
	return &unknownName{kind: "worker", name: p.Worker}
}
