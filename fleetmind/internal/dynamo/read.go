package dynamo

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/expression"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"golang.org/x/sync/errgroup"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
)

// Task reads one task, consistently.
func (s *Store) Task(ctx context.Context, id string) (task.Task, error) {
	return tasks.get(ctx, s, task.Key(id))
}

// Receipt reads one receipt, consistently.
func (s *Store) Receipt(ctx context.Context, key string) (task.Receipt, error) {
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
	search := search[task.Task]{kind: tasks, index: statusIndex, attribute: "GSI2PK", match: q.Match, limit: q.Limit}
	for _, status := range q.Statuses {
		partition := task.StatusKey(status)
		if q.Project != "" {
			search.index, search.attribute, partition = projectIndex, "GSI1PK", task.ProjectKey(q.Project, status)
		}
		search.partitions = append(search.partitions, partition)
	}
	if q.Worker != "" {
		search.filter = expression.Name("worker").Equal(expression.Value(q.Worker))
	}
	search.order = func(a, b task.Task) int {
		return cmp.Or(cmp.Compare(b.DelegatedAt, a.DelegatedAt), cmp.Compare(b.ID, a.ID))
	}
	if !q.DueBy.IsZero() {
		search.limit = 0
	}
	search.identity = func(t *task.Task) (string, int64) { return t.PK, t.Touched().Unix()<<20 + int64(t.Revision) }
	return search.run(ctx, s)
}

// Receipts reads the partition of each tray, all at once.
func (s *Store) Receipts(ctx context.Context, q ledger.ReceiptQuery) iter.Seq2[task.Receipt, error] {
	search := search[task.Receipt]{kind: receipts, index: statusIndex, attribute: "GSI2PK", match: q.Match}
	for _, tray := range q.Trays {
		search.partitions = append(search.partitions, string(tray))
	}
	if !q.DueBy.IsZero() {
		retryAt := expression.Name("clawcrew_retry_at")
		search.filter = retryAt.AttributeNotExists().Or(retryAt.LessThanEqual(expression.Value(q.DueBy.UnixMilli())))
	}
	search.order = func(a, b task.Receipt) int {
		dueA, _ := a.Due()
		dueB, _ := b.Due()
		return cmp.Or(cmp.Compare(dueA, dueB), cmp.Compare(b.At, a.At))
	}
	search.identity = func(r *task.Receipt) (string, int64) {
		return r.PK, int64(r.Attempts*len(task.Trays()) + slices.Index(task.Trays(), r.Tray))
	}
	return search.run(ctx, s)
}

// search is a read of several partitions of one index.
type search[T any] struct {
	kind             kind[T]
	index, attribute string
	partitions       []string
	filter           expression.ConditionBuilder
	match            func(*T) bool
	// limit is how many matches are enough from one partition, newest first.
	limit int
	order func(a, b T) int
	// identity returns a record's key and a number that grows as it changes. A
	// record on the move can turn up in two partitions, and the later copy wins.
	identity func(*T) (string, int64)
}

type found[T any] struct {
	records   []T
	malformed []error
}

func (q search[T]) run(ctx context.Context, s *Store) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var none T
		parts := make([]found[T], len(q.partitions))
		group, ctx := errgroup.WithContext(ctx)
		for i, partition := range q.partitions {
			group.Go(func() error { return q.read(ctx, s, partition, &parts[i]) })
		}
		if err := group.Wait(); err != nil {
			yield(none, err)
			return
		}
		for _, part := range parts {
			for _, err := range part.malformed {
				if !yield(none, err) {
					return
				}
			}
		}
		for _, record := range q.merge(parts) {
			if !yield(record, nil) {
				return
			}
		}
	}
}

func (q search[T]) merge(parts []found[T]) (all []T) {
	place := map[string]int{}
	for _, part := range parts {
		for _, record := range part.records {
			key, age := q.identity(&record)
			if i, twice := place[key]; !twice {
				place[key] = len(all)
				all = append(all, record)
			} else if _, other := q.identity(&all[i]); age > other {
				all[i] = record
			}
		}
	}
	slices.SortStableFunc(all, q.order)
	return all
}

func (q search[T]) read(ctx context.Context, s *Store, partition string, into *found[T]) error {
	client, err := s.connect(ctx)
	if err != nil {
		return err
	}
	builder := expression.NewBuilder().WithKeyCondition(expression.Key(q.attribute).Equal(expression.Value(partition)))
	if q.filter.IsSet() {
		builder = builder.WithFilter(q.filter)
	}
	e, err := builder.Build()
	if err != nil {
		return err
	}
	in := &dynamodb.QueryInput{
		TableName: &s.table, IndexName: &q.index, ScanIndexForward: new(false),
		KeyConditionExpression: e.KeyCondition(), FilterExpression: e.Filter(),
		ExpressionAttributeNames: e.Names(), ExpressionAttributeValues: e.Values(),
	}
	// Limit counts items before the filter does, so with one it would only shrink the pages.
	if q.limit > 0 && !q.filter.IsSet() {
		in.Limit = new(int32(min(q.limit, 10_000))) //nolint:gosec // It is bounded here.
	}
	pages := dynamodb.NewQueryPaginator(client, in)
	for pages.HasMorePages() && (q.limit == 0 || len(into.records) < q.limit) {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return s.explain(err)
		}
		for _, stored := range page.Items {
			if record, err := q.kind.decode(stored); err != nil {
				into.malformed = append(into.malformed, err)
			} else if q.match(&record) {
				into.records = append(into.records, record)
			}
		}
	}
	return nil
}
