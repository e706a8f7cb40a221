package dynamo

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/expression"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
)

// Write makes all of the changes or none. Only several make a transaction, which costs double.
func (s *Store) Write(ctx context.Context, w ledger.Write) error {
	client, err := s.connect(ctx)
	if err != nil {
		return err
	}
	planSteps, planErr := plans.steps(s.table, w.Plans)
	taskSteps, taskErr := tasks.steps(s.table, w.Tasks)
	receiptSteps, receiptErr := receipts.steps(s.table, w.Receipts)
	if err := cmp.Or(planErr, taskErr, receiptErr); err != nil {
		return err
	}
	steps := slices.Concat(planSteps, taskSteps, receiptSteps)
	switch put, update := steps[0].Put, steps[0].Update; {
	case len(steps) > 1:
		_, err = client.TransactWriteItems(ctx, &dynamodb.TransactWriteItemsInput{TransactItems: steps})
	case put != nil:
		_, err = client.PutItem(
			ctx,
			&dynamodb.PutItemInput{
				TableName:           put.TableName,
				Item:                put.Item,
				ConditionExpression: put.ConditionExpression,
			},
		)
	default:
		_, err = client.UpdateItem(ctx, &dynamodb.UpdateItemInput{
			TableName:                 update.TableName,
			Key:                       update.Key,
			UpdateExpression:          update.UpdateExpression,
			ConditionExpression:       update.ConditionExpression,
			ExpressionAttributeNames:  update.ExpressionAttributeNames,
			ExpressionAttributeValues: update.ExpressionAttributeValues,
		})
	}
	switch {
	case err == nil:
		return nil
	case conditionFailed(err):
		return ledger.ErrConflict
	}
	return s.explain(err)
}

func (k kind[T]) steps(table string, changes []ledger.Change[T]) (steps []types.TransactWriteItem, err error) {
	for _, change := range changes {
		next, err := k.encode(*change.New)
		if err != nil {
			return nil, err
		}
		if change.Old == nil {
			put := &types.Put{TableName: &table, Item: next, ConditionExpression: new("attribute_not_exists(PK)")}
			steps = append(steps, types.TransactWriteItem{Put: put})
			continue
		}
		old, err := k.encode(*change.Old)
		if err != nil {
			return nil, err
		}
		e, err := expression.NewBuilder().
			WithUpdate(difference(k.asStored(change.Old, old), next)).
			WithCondition(k.unchanged(old)).
			Build()
		if err != nil {
			return nil, err
		}
		steps = append(steps, types.TransactWriteItem{Update: &types.Update{
			TableName: &table, Key: item{"PK": old["PK"]},
			UpdateExpression: e.Update(), ConditionExpression: e.Condition(),
			ExpressionAttributeNames: e.Names(), ExpressionAttributeValues: e.Values(),
		}})
	}
	return steps, nil
}

// asStored is for a task that loading has changed. Any attribute of ours may then differ in the table, so each is written or removed.
func (k kind[T]) asStored(record *T, encoded item) item {
	if t, isTask := any(record).(*task.Task); !isTask || !t.Unsaved {
		return encoded
	}
	stored := maps.Clone(encoded)
	for name, known := range k.known() {
		if known && strings.HasPrefix(name, "clawcrew_") {
			stored[name] = nil
		}
	}
	return stored
}

// difference names only the attributes that change, so all others survive.
func difference(old, next item) (update expression.UpdateBuilder) {
	for _, name := range slices.Sorted(maps.Keys(next)) {
		if !reflect.DeepEqual(old[name], next[name]) {
			update = update.Set(expression.NameNoDotSplit(name), expression.Value(next[name]))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(old)) {
		if next[name] == nil {
			update = update.Remove(expression.NameNoDotSplit(name))
		}
	}
	return update
}

// blanks are the stored values that read as no value.
var blanks = []types.AttributeValue{
	&types.AttributeValueMemberS{},
	&types.AttributeValueMemberN{Value: "0"},
	&types.AttributeValueMemberNULL{Value: true},
}

func (k kind[T]) unchanged(old item) expression.ConditionBuilder {
	var each []expression.ConditionBuilder
	for _, guard := range k.guards {
		name, value := expression.Name(guard), old[guard]
		if value == nil ||
			slices.ContainsFunc(blanks, func(b types.AttributeValue) bool { return reflect.DeepEqual(b, value) }) {
			// Only = is documented to take every type, so IN will not do.
			is := func(i int) expression.ConditionBuilder { return name.Equal(expression.Value(blanks[i])) }
			each = append(each, name.AttributeNotExists().Or(is(0), is(1), is(2)))
		} else {
			each = append(each, name.Equal(expression.Value(value)))
		}
	}
	return expression.And(each[0], each[1], each[2:]...)
}
