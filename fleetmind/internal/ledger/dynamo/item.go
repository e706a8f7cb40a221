package dynamo

import (
	"encoding/json"
	"maps"
	"reflect"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/clawcrew/clawcrew/core/outbox"
	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
)

type item = map[string]types.AttributeValue

// foreignField is where a record's JSON keeps the attributes that we do not
// know. In an item they stand beside the others.
const foreignField = "clawcrew_foreign"

// kind describes one kind of record.
type kind[T any] struct {
	// guards are the attributes that a write needs to be as it read them.
	guards   []string
	known    func() map[string]bool
	foreign  func(*T) *task.Foreign
	validate func(*T) error
}

var (
	// FleetMind's tools do not count revisions, and a status can recur, so the
	// guards take in all that their moves touch.
	tasks = kind[task.Task]{
		guards: []string{
			"clawcrew_revision", "status", "lifecycle", "worker", "project", "delegated_at", "accepted_at",
			"shipped_at", "signed_off_at", "blocked_at", "unblocked_at", "updated_at",
		},
		known:    sync.OnceValue(attributesOf[task.Task]),
		foreign:  func(t *task.Task) *task.Foreign { return &t.Foreign },
		validate: (*task.Task).Load,
	}
	plans = kind[plan.Plan]{
		guards:   []string{"clawcrew_revision", "delegated_at"},
		known:    sync.OnceValue(attributesOf[plan.Plan]),
		foreign:  func(p *plan.Plan) *task.Foreign { return &p.Foreign },
		validate: (*plan.Plan).Load,
	}
	receipts = kind[outbox.Receipt]{
		guards:   []string{"GSI2PK", "delivery_attempts", "lease_id"},
		known:    sync.OnceValue(attributesOf[outbox.Receipt]),
		foreign:  func(r *outbox.Receipt) *task.Foreign { return &r.Foreign },
		validate: (*outbox.Receipt).Load,
	}
)

func attributesOf[T any]() map[string]bool {
	known := map[string]bool{}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[T]()) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		known[name] = name != foreignField && name != "-"
	}
	return known
}

func (k kind[T]) encode(record T) (item, error) {
	foreign := *k.foreign(&record)
	*k.foreign(&record) = nil
	own, err := attributevalue.MarshalMapWithOptions(
		record,
		func(o *attributevalue.EncoderOptions) { o.TagKey = "json" },
	)
	if err != nil || len(foreign) == 0 {
		return own, err
	}
	all, err := attributevalue.UnmarshalMapJSON(text.JSON(foreign, ""))
	if err == nil {
		maps.Copy(all, own)
	}
	return all, err
}

// decode returns a *ledger.Malformed for an item that cannot be used.
func (k kind[T]) decode(stored item) (record T, err error) {
	own, foreign := item{}, item{}
	for name, value := range stored {
		if k.known()[name] {
			own[name] = value
		} else {
			foreign[name] = value
		}
	}
	err = attributevalue.UnmarshalMapWithOptions(
		own,
		&record,
		func(o *attributevalue.DecoderOptions) { o.TagKey = "json" },
	)
	if err == nil && len(foreign) > 0 {
		var text []byte
		if text, err = attributevalue.MarshalMapJSON(foreign); err == nil {
			err = json.Unmarshal(text, k.foreign(&record))
		}
	}
	if err == nil {
		err = k.validate(&record)
	}
	if err != nil {
		return record, &ledger.Malformed{Key: stringOf(stored["PK"]), Err: err}
	}
	return record, nil
}

func stringOf(value types.AttributeValue) string {
	if s, ok := value.(*types.AttributeValueMemberS); ok {
		return s.Value
	}
	return ""
}
