package dynamo

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/expression"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/clawcrew/clawcrew/core/outbox"
	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
)

// Plan reads one plan, consistently.
func (s *Store) Plan(ctx context.Context, id string) (plan.Plan, error) {
	return plans.get(ctx, s, plan.Key(id))
}

// Plans reads the partition of plans, newest first.
func (s *Store) Plans(ctx context.Context) iter.Seq2[plan.Plan, error] {
	return search[plan.Plan]{
		kind:       plans,
		index:      statusIndex,
		attribute:  "GSI2PK",
		partitions: []string{plan.Partition},
		match:      func(*plan.Plan) bool { return true },
		order:      func(a, b plan.Plan) int { return cmp.Compare(b.ID, a.ID) },
		identity:   func(p *plan.Plan) (string, int64) { return p.PK, int64(p.Revision) },
	}.stream(ctx, s, func(p *plan.Plan) task.Stamp { return p.CreatedAt })
}

// Task reads one task, consistently.
func (s *Store) Task(ctx context.Context, id string) (task.Task, error) {
	return tasks.get(ctx, s, task.Key(id))
}

// Receipt reads one receipt, consistently.
func (s *Store) Receipt(ctx context.Context, key string) (outbox.Receipt, error) {
	return receipts.get(ctx, s, key)
}

func (k kind[T]) get(ctx context.Context, s *Store, key string) (none T, err error) {
	client, err := s.connect(ctx)
	if err != nil {
		return none, err
	}
	out, err := client.GetItem(ctx, &dynamodb.GetItemInput{
		TableName: &s.table, Key: item{"PK": &types.AttributeValueMemberS{Value: key}}, ConsistentRead: new(true),
	})
	switch {
	case err != nil:
		return none, s.explain(err)
	case len(out.Item) == 0:
		return none, ledger.ErrMissing
	}
	return k.decode(out.Item)
}

// Tasks reads the partition of each status, all at once.
func (s *Store) Tasks(ctx context.Context, q ledger.Query) iter.Seq2[task.Task, error] {
	search := search[task.Task]{
		kind:      tasks,
		index:     statusIndex,
		attribute: "GSI2PK",
		match:     q.Match,
		order:     newestFirst,
		identity:  taskIdentity,
	}
	partitionOf := task.StatusKey
	if q.Project != "" {
		search.index = projectIndex
		search.attribute = "GSI1PK"
		partitionOf = func(status task.Status) string { return task.ProjectKey(q.Project, status) }
	}
	for _, status := range q.Statuses {
		search.partitions = append(search.partitions, partitionOf(status))
	}
	if q.Worker != "" {
		search.filter = expression.Name("worker").Equal(expression.Value(q.Worker))
	}
	switch {
	case !q.DueBy.IsZero(): // No index goes by when a task is due, so no limit can spare a read.
		return search.run(ctx, s)
	case q.Limit != 0:
		search.limit = q.Limit
		return search.run(ctx, s)
	}
	return search.stream(ctx, s, func(t *task.Task) task.Stamp { return t.DelegatedAt })
}

func newestFirst(a, b task.Task) int {
	return cmp.Or(cmp.Compare(b.DelegatedAt, a.DelegatedAt), cmp.Compare(b.ID, a.ID))
}

// taskIdentity goes by time first, since FleetMind's tools count no revisions.
func taskIdentity(t *task.Task) (string, int64) {
	return t.PK, t.Touched().Unix()<<20 + int64(t.Revision)
}

// Receipts reads the partition of each state, all at once.
func (s *Store) Receipts(ctx context.Context, q ledger.ReceiptQuery) iter.Seq2[outbox.Receipt, error] {
	search := search[outbox.Receipt]{kind: receipts, index: statusIndex, attribute: "GSI2PK", match: q.Match}
	for _, state := range q.States {
		search.partitions = append(search.partitions, string(state))
	}
	if !q.DueBy.IsZero() {
		retryAt := expression.Name("clawcrew_retry_at")
		search.filter = retryAt.AttributeNotExists().Or(retryAt.LessThanEqual(expression.Value(q.DueBy.UnixMilli())))
	}
	search.order = func(a, b outbox.Receipt) int {
		dueA, _ := a.Due()
		dueB, _ := b.Due()
		return cmp.Or(cmp.Compare(dueA, dueB), cmp.Compare(b.At, a.At))
	}
	states := outbox.States()
	search.identity = func(r *outbox.Receipt) (string, int64) { // Of two copies, the later has more tries, or a later state.
		return r.PK, int64(r.Attempts*len(states) + slices.Index(states, r.OutboxState))
	}
	return search.run(ctx, s)
}
