package dynamo

import (
	"context"
	"iter"
	"log/slog"
	"math"
	"slices"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/expression"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"golang.org/x/sync/errgroup"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger/panics"
)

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

// cursor is a partition being read, and what has been read of it but not yet used.
type cursor[T any] struct {
	pages     *dynamodb.QueryPaginator
	records   []T
	malformed []error
}

// run reads all that is wanted, and then yields it in order.
func (q search[T]) run(ctx context.Context, s *Store) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		enough := q.limit
		if enough == 0 {
			enough = math.MaxInt
		}
		cursors, err := q.start(ctx, s, enough)
		if !report(cursors, err, yield) {
			return
		}
		var all []T
		for _, c := range cursors {
			all = append(all, c.records...)
		}
		for _, record := range q.merge(all) {
			if !yield(record, nil) {
				return
			}
		}
	}
}

// stream is like run, where q.order follows the index's sort key. It holds only a page of each partition.
func (q search[T]) stream(ctx context.Context, s *Store, sortKey func(*T) task.Stamp) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		seen := map[string]bool{} // A reassigned task can turn up again under its old sort key.
		cursors, err := q.start(ctx, s, 1)
		for report(cursors, err, yield) {
			var newest task.Stamp
			for _, c := range cursors {
				if len(c.records) > 0 {
					newest = max(newest, sortKey(&c.records[0]))
				}
			}
			if newest == "" {
				return
			}
			var tied []T
			for _, c := range cursors {
				for err == nil && len(c.records) > 0 && sortKey(&c.records[0]) == newest {
					tied = append(tied, c.records[0])
					c.records = c.records[1:]
					err = q.fill(ctx, s, c, 1)
				}
			}
			for _, record := range q.merge(tied) {
				key, _ := q.identity(&record)
				if seen[key] {
					continue
				}
				seen[key] = true
				if !yield(record, nil) {
					return
				}
			}
		}
	}
}

// report yields the errors that have come up, and says whether to go on.
func report[T any](cursors []*cursor[T], err error, yield func(T, error) bool) bool {
	var none T
	if err != nil {
		yield(none, err)
		return false
	}
	for _, c := range cursors {
		for _, err := range c.malformed {
			if !yield(none, err) {
				return false
			}
		}
		c.malformed = nil
	}
	return true
}

// merge keeps the later copy of each record, and sorts them.
func (q search[T]) merge(records []T) (all []T) {
	place := map[string]int{}
	for _, record := range records {
		key, version := q.identity(&record)
		i, twice := place[key]
		if !twice {
			place[key] = len(all)
			all = append(all, record)
			continue
		}
		if _, other := q.identity(&all[i]); version > other {
			all[i] = record
		}
	}
	slices.SortStableFunc(all, q.order)
	return all
}

// start reads enough matches of each partition, all at once.
func (q search[T]) start(ctx context.Context, s *Store, enough int) ([]*cursor[T], error) {
	client, err := s.connect(ctx)
	if err != nil {
		return nil, err
	}
	var cursors []*cursor[T]
	for _, partition := range q.partitions {
		in, err := q.input(s.table, partition)
		if err != nil {
			return nil, err
		}
		cursors = append(cursors, &cursor[T]{pages: dynamodb.NewQueryPaginator(client, in)})
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, c := range cursors {
		fill := func() error { return q.fill(ctx, s, c, enough) }
		// No caller's recovery reaches into this goroutine.
		group.Go(func() error { return panics.Catch(slog.Default(), "reading DynamoDB", fill) })
	}
	return cursors, group.Wait()
}

func (q search[T]) input(table, partition string) (*dynamodb.QueryInput, error) {
	builder := expression.NewBuilder().WithKeyCondition(expression.Key(q.attribute).Equal(expression.Value(partition)))
	if q.filter.IsSet() {
		builder = builder.WithFilter(q.filter)
	}
	e, err := builder.Build()
	if err != nil {
		return nil, err
	}
	in := &dynamodb.QueryInput{
		TableName: &table, IndexName: &q.index, ScanIndexForward: new(false),
		KeyConditionExpression: e.KeyCondition(), FilterExpression: e.Filter(),
		ExpressionAttributeNames: e.Names(), ExpressionAttributeValues: e.Values(),
	}
	// Limit counts items before the filter does, so with one it would only shrink the pages.
	if q.limit > 0 && !q.filter.IsSet() {
		in.Limit = new(int32(min(q.limit, 10_000))) //nolint:gosec // It is bounded here.
	}
	return in, nil
}

// fill reads pages until the cursor holds enough matches, or the partition ends.
func (q search[T]) fill(ctx context.Context, s *Store, c *cursor[T], enough int) error {
	for c.pages.HasMorePages() && len(c.records) < enough {
		page, err := c.pages.NextPage(ctx)
		if err != nil {
			return s.explain(err)
		}
		for _, stored := range page.Items {
			record, err := q.kind.decode(stored)
			if err != nil {
				c.malformed = append(c.malformed, err)
				continue
			}
			if q.match(&record) {
				c.records = append(c.records, record)
			}
		}
	}
	return nil
}
