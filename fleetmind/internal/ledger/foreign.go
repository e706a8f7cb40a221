package ledger

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
)

// NormalizeForeign refuses foreign attributes that are not in DynamoDB's JSON form. It rewrites the others, in place,
// so that equal values have equal bytes. Every store keeps to that form, so that a ledger can move to DynamoDB.
func NormalizeForeign(foreign task.Foreign) error {
	for _, name := range slices.Sorted(maps.Keys(foreign)) {
		var value attribute
		if err := json.Unmarshal(foreign[name], &value); err != nil {
			return fmt.Errorf("attribute %q: %w", text.Head(name, 40), err)
		}
		foreign[name] = text.JSON(value, "")
	}
	return nil
}

// attribute is a value in DynamoDB's JSON form, which keeps its type. Exactly one field is set.
type attribute struct {
	S    *string              `json:",omitzero"`
	N    *string              `json:",omitzero"`
	B    []byte               `json:",omitzero"`
	BOOL *bool                `json:",omitzero"`
	NULL *bool                `json:",omitzero"`
	SS   []string             `json:",omitzero"`
	NS   []string             `json:",omitzero"`
	BS   [][]byte             `json:",omitzero"`
	L    []attribute          `json:",omitzero"`
	M    map[string]attribute `json:",omitzero"`
}

// UnmarshalJSON refuses a value that has no type, or several.
func (a *attribute) UnmarshalJSON(data []byte) error {
	type plain attribute
	if err := json.Unmarshal(data, (*plain)(a)); err != nil {
		return err
	}
	types := 0
	for _, set := range []bool{
		a.S != nil, a.N != nil, a.B != nil, a.BOOL != nil, a.NULL != nil,
		a.SS != nil, a.NS != nil, a.BS != nil, a.L != nil, a.M != nil,
	} {
		if set {
			types++
		}
	}
	if types != 1 {
		return errors.New(`a foreign attribute needs exactly one DynamoDB type, as in {"S":"text"}`)
	}
	return nil
}
