package dynamo

import (
	"context"
	"errors"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
)

const (
	projectIndex = "ProjectStatusIndex"
	statusIndex  = "StatusIndex"
)

// CreateTable makes the table with its indexes, waits for it, and turns on TTL.
// It finishes what an earlier run left undone, and reports whether the table is new.
func (s *Store) CreateTable(ctx context.Context) (created bool, err error) {
	client, err := s.connect(ctx)
	if err != nil {
		return false, err
	}
	_, err = client.CreateTable(ctx, tableInput(s.table))
	_, existed := errors.AsType[*types.ResourceInUseException](err)
	if err != nil && !existed {
		return false, s.explain(err)
	}
	everySecond := func(o *dynamodb.TableExistsWaiterOptions) { o.MinDelay = time.Second }
	waiter := dynamodb.NewTableExistsWaiter(client, everySecond)
	if err := waiter.Wait(ctx, &dynamodb.DescribeTableInput{TableName: &s.table}, 5*time.Minute); err != nil {
		return false, s.explain(err)
	}
	if err := enableTTL(ctx, client, s.table); err != nil {
		return false, s.explain(err)
	}
	return !existed, nil
}

// enableTTL looks first, since turning TTL on a second time is an error.
func enableTTL(ctx context.Context, client *dynamodb.Client, table string) error {
	out, err := client.DescribeTimeToLive(ctx, &dynamodb.DescribeTimeToLiveInput{TableName: &table})
	if err != nil {
		return err
	}
	if ttl := out.TimeToLiveDescription; ttl != nil && ttl.TimeToLiveStatus != types.TimeToLiveStatusDisabled {
		return nil
	}
	_, err = client.UpdateTimeToLive(ctx, &dynamodb.UpdateTimeToLiveInput{
		TableName:               &table,
		TimeToLiveSpecification: &types.TimeToLiveSpecification{AttributeName: new("expires_at"), Enabled: new(true)},
	})
	return err
}

func tableInput(table string) *dynamodb.CreateTableInput {
	key := func(name string, kind types.KeyType) types.KeySchemaElement {
		return types.KeySchemaElement{AttributeName: &name, KeyType: kind}
	}
	index := func(name, partition string) types.GlobalSecondaryIndex {
		return types.GlobalSecondaryIndex{
			IndexName: &name,
			KeySchema: []types.KeySchemaElement{
				key(partition, types.KeyTypeHash),
				key("delegated_at", types.KeyTypeRange),
			},
			Projection: &types.Projection{ProjectionType: types.ProjectionTypeAll},
		}
	}
	in := &dynamodb.CreateTableInput{
		TableName:   &table,
		BillingMode: types.BillingModePayPerRequest,
		KeySchema:   []types.KeySchemaElement{key("PK", types.KeyTypeHash)},
		GlobalSecondaryIndexes: []types.GlobalSecondaryIndex{
			index(projectIndex, "GSI1PK"),
			index(statusIndex, "GSI2PK"),
		},
	}
	for _, name := range []string{"PK", "GSI1PK", "GSI2PK", "delegated_at"} {
		definition := types.AttributeDefinition{AttributeName: &name, AttributeType: types.ScalarAttributeTypeS}
		in.AttributeDefinitions = append(in.AttributeDefinitions, definition)
	}
	return in
}
