package dynamo

import (
	"context"
	"fmt"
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

// Write makes all of the changes or none.
func (s *Store) Write(ctx context.Context, w ledger.Write) error {
	client, err := s.connect(ctx)
	if err != nil {
		return err
	}
	planSteps, err := plans.steps(s.table, w.Plans)
	if err != nil {
		return err
	}
	taskSteps, err := tasks.steps(s.table, w.Tasks)
	if err != nil {
		return err
	}
	receiptSteps, err := receipts.steps(s.table, w.Receipts)
	if err != nil {
		return err
	}
	err = send(ctx, client, slices.Concat(planSteps, taskSteps, receiptSteps))
	switch {
	case err == nil:
		return nil
	case conditionFailed(err):
		return ledger.ErrConflict
	}
	return s.explain(err)
}

// send makes a transaction only of several steps, since one costs double.
func send(ctx context.Context, client *dynamodb.Client, steps []types.TransactWriteItem) error {
	if len(steps) > 1 {
		_, err := client.TransactWriteItems(ctx, &dynamodb.TransactWriteItemsInput{TransactItems: steps})
		return err
	}
	if put := steps[0].Put; put != nil {
		_, err := client.PutItem(ctx, &dynamodb.PutItemInput{
			TableName:           put.TableName,
			Item:                put.Item,
			ConditionExpression: put.ConditionExpression,
		})
		return err
	}
	update := steps[0].Update
	_, err := client.UpdateItem(ctx, &dynamodb.UpdateItemInput{
		TableName:                 update.TableName,
		Key:                       update.Key,
		UpdateExpression:          update.UpdateExpression,
		ConditionExpression:       update.ConditionExpression,
		ExpressionAttributeNames:  update.ExpressionAttributeNames,
		ExpressionAttributeValues: update.ExpressionAttributeValues,
	})
	return err
}

func (k kind[T]) steps(table string, changes []ledger.Change[T]) ([]types.TransactWriteItem, error) {
	var steps []types.TransactWriteItem
	for _, change := range changes {
		step, err := k.step(table, change)
		if err != nil {
			return nil, err
		}
		steps = append(steps, step)
	}
	return steps, nil
}

// step puts a new record if its key is free, or updates an old one if its guards are as they were read.
func (k kind[T]) step(table string, change ledger.Change[T]) (types.TransactWriteItem, error) {
	next, err := k.encode(*change.New)
	if err != nil {
		return types.TransactWriteItem{}, err
	}
	if change.Old == nil {
		put := &types.Put{TableName: &table, Item: next, ConditionExpression: new("attribute_not_exists(PK)")}
		return types.TransactWriteItem{Put: put}, nil
	}
	old, err := k.encode(*change.Old)
	if err != nil {
		return types.TransactWriteItem{}, err
	}
	update := difference(k.asStored(change.Old, old), next)
	e, err := expression.NewBuilder().WithUpdate(update).WithCondition(k.unchanged(old)).Build()
	if err != nil {
		return types.TransactWriteItem{}, fmt.Errorf("build the update of %s: %w", stringOf(old["PK"]), err)
	}
	return types.TransactWriteItem{Update: &types.Update{
		TableName:                 &table,
		Key:                       item{"PK": old["PK"]},
		UpdateExpression:          e.Update(),
		ConditionExpression:       e.Condition(),
		ExpressionAttributeNames:  e.Names(),
		ExpressionAttributeValues: e.Values(),
	}}, nil
}

// asStored returns what the table is known to hold of a record. If loading has changed a task, any attribute of ours
// may differ there, so each is marked as unknown, and will be written or removed.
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

// unchanged returns the condition that each guard is as in an item that was read.
func (k kind[T]) unchanged(old item) expression.ConditionBuilder {
	var each []expression.ConditionBuilder
	for _, guard := range k.guards {
		each = append(each, stillIs(expression.Name(guard), old[guard]))
	}
	return expression.And(each[0], each[1], each[2:]...)
}

// stillIs returns the condition that an attribute has a value. A record does not show which blank it was read from,
// so any blank will do for another.
func stillIs(name expression.NameBuilder, value types.AttributeValue) expression.ConditionBuilder {
	isValue := func(blank types.AttributeValue) bool { return reflect.DeepEqual(blank, value) }
	if value != nil && !slices.ContainsFunc(blanks, isValue) {
		return name.Equal(expression.Value(value))
	}
	// Only = is documented to take every type, so IN will not do.
	var anyBlank []expression.ConditionBuilder
	for _, blank := range blanks {
		anyBlank = append(anyBlank, name.Equal(expression.Value(blank)))
	}
	return name.AttributeNotExists().Or(anyBlank[0], anyBlank[1:]...)
}
