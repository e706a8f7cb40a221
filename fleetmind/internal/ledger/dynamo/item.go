package dynamo

import (
	"encoding/json"
	"fmt"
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
	guards []string
	// known returns the names of the attributes that the record has fields for.
	known   func() map[string]bool
	foreign func(*T) *task.Foreign
	// load readies a record that has been decoded, or says why it cannot be used.
	load func(*T) error
}

var (
	// FleetMind's tools do not count revisions, and a status can recur, so the
	// guards take in all that their moves touch.
	tasks = kind[task.Task]{
		guards: []string{
			"clawcrew_revision", "status", "lifecycle", "worker", "project", "delegated_at", "accepted_at",
			"shipped_at", "signed_off_at", "blocked_at", "unblocked_at", "updated_at",
		},
		known:   sync.OnceValue(attributesOf[task.Task]),
		foreign: func(t *task.Task) *task.Foreign { return &t.Foreign },
		load:    (*task.Task).Load,
	}
	plans = kind[plan.Plan]{
		guards:  []string{"clawcrew_revision", "delegated_at"},
		known:   sync.OnceValue(attributesOf[plan.Plan]),
		foreign: func(p *plan.Plan) *task.Foreign { return &p.Foreign },
		load:    (*plan.Plan).Load,
	}
	receipts = kind[outbox.Receipt]{
		guards:  []string{"GSI2PK", "delivery_attempts", "lease_id"},
		known:   sync.OnceValue(attributesOf[outbox.Receipt]),
		foreign: func(r *outbox.Receipt) *task.Foreign { return &r.Foreign },
		load:    (*outbox.Receipt).Load,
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

// encode returns the item of a record. Its attributes have the names of the record's JSON fields.
func (k kind[T]) encode(record T) (item, error) {
	foreign := *k.foreign(&record)
	*k.foreign(&record) = nil
	byJSONNames := func(o *attributevalue.EncoderOptions) { o.TagKey = "json" }
	own, err := attributevalue.MarshalMapWithOptions(record, byJSONNames)
	if err != nil {
		return nil, fmt.Errorf("encode a record: %w", err)
	}
	if len(foreign) == 0 {
		return own, nil
	}
	all, err := attributevalue.UnmarshalMapJSON(text.JSON(foreign, ""))
	if err != nil {
		return nil, fmt.Errorf("encode the foreign attributes of %s: %w", stringOf(own["PK"]), err)
	}
	maps.Copy(all, own)
	return all, nil
}

// decode returns the record of an item, or a *ledger.Malformed if it cannot be used.
func (k kind[T]) decode(stored item) (T, error) {
	var record T
	if err := k.decodeInto(&record, stored); err != nil {
		return record, &ledger.Malformed{Key: stringOf(stored["PK"]), Err: err}
	}
	return record, nil
}

func (k kind[T]) decodeInto(record *T, stored item) error {
	own := item{}
	foreign := item{}
	for name, value := range stored {
		if k.known()[name] {
			own[name] = value
		} else {
			foreign[name] = value
		}
	}
	byJSONNames := func(o *attributevalue.DecoderOptions) { o.TagKey = "json" }
	if err := attributevalue.UnmarshalMapWithOptions(own, record, byJSONNames); err != nil {
		return err
	}
	if len(foreign) > 0 {
		if err := decodeForeign(foreign, k.foreign(record)); err != nil {
			return err
		}
	}
	return k.load(record)
}

func decodeForeign(attributes item, into *task.Foreign) error {
	data, err := attributevalue.MarshalMapJSON(attributes)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, into); err != nil {
		return err
	}
	return ledger.NormalizeForeign(*into)
}

func stringOf(value types.AttributeValue) string {
	if s, ok := value.(*types.AttributeValueMemberS); ok {
		return s.Value
	}
	return ""
}
