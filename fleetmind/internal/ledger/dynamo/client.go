// Package dynamo keeps the ledger in FleetMind's DynamoDB table, beside
// FleetMind's own tools. Except to make the table, it needs only GetItem, Query,
// PutItem and UpdateItem.
package dynamo

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/smithy-go/logging"

	"github.com/clawcrew/clawcrew/core/task"
)

// retries paces the tries of one request. The SDK's own pace, of up to 20 s
// between three tries, suits DynamoDB poorly.
var retries = task.Backoff{First: 25 * time.Millisecond, Max: time.Second}

const (
	maxAttempts    = 8
	attemptTimeout = 10 * time.Second
)

// Store is a ledger.Store.
type Store struct {
	table, region string

	mu     sync.Mutex
	client *dynamodb.Client
}

// New returns the store in a table. It touches nothing until it is used. An
// empty region leaves the choice to the environment.
func New(table, region string) *Store { return &Store{table: table, region: region} }

// Close does nothing: the store holds only idle connections.
func (s *Store) Close() error { return nil }

// connect returns the client. A set-up that fails is tried again at the next call.
func (s *Store) connect(ctx context.Context) (*dynamodb.Client, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.client != nil {
		return s.client, nil
	}
	cfg, err := config.LoadDefaultConfig(ctx,
		config.WithRegion(s.region),
		config.WithLogger(logging.Nop{}),
		config.WithHTTPClient(awshttp.NewBuildableClient().WithTimeout(attemptTimeout)))
	if err != nil {
		return nil, fmt.Errorf("cannot load the AWS settings: %w", err)
	}
	if cfg.Region == "" {
		return nil, fmt.Errorf("table %s has no region; set awsRegion, AWS_REGION or AWS_DEFAULT_REGION", s.table)
	}
	s.client = dynamodb.NewFromConfig(cfg, func(o *dynamodb.Options) { o.Retryer = retry.NewStandard(retryOptions) })
	return s.client, nil
}

func retryOptions(o *retry.StandardOptions) {
	o.MaxAttempts = maxAttempts
	// With a retry quota, an outage would leave none for the throttling after it.
	o.RateLimiter = ratelimit.None
	o.Backoff = retry.BackoffDelayerFunc(func(attempt int, _ error) (time.Duration, error) {
		wait := retries.After(attempt)
		return wait/2 + rand.N(wait/2), nil //nolint:gosec // Jitter is no secret.
	})
	o.Retryables = append(o.Retryables, retry.IsErrorRetryableFunc(func(err error) aws.Ternary {
		// The SDK retries neither a clash with a transaction, nor throttling inside one.
		_, clash := errors.AsType[*types.TransactionConflictException](err)
		busy := cancelledFor(err, "TransactionConflict", "ThrottlingError", "ProvisionedThroughputExceeded")
		if clash || (busy && !conditionFailed(err)) {
			return aws.TrueTernary
		}
		return aws.UnknownTernary
	}))
}

func conditionFailed(err error) bool {
	_, failed := errors.AsType[*types.ConditionalCheckFailedException](err)
	return failed || cancelledFor(err, "ConditionalCheckFailed")
}

func cancelledFor(err error, codes ...string) bool {
	cancelled, ok := errors.AsType[*types.TransactionCanceledException](err)
	return ok && slices.ContainsFunc(cancelled.CancellationReasons, func(r types.CancellationReason) bool {
		return slices.Contains(codes, aws.ToString(r.Code))
	})
}

func (s *Store) explain(err error) error {
	if _, missing := errors.AsType[*types.ResourceNotFoundException](err); missing {
		const advice = "check tableName and the region, or run `table create`"
		return fmt.Errorf("DynamoDB table %s, or one of its indexes, does not exist; %s: %w", s.table, advice, err)
	}
	return fmt.Errorf("DynamoDB table %s: %w", s.table, err)
}
