package bridge

import (
	"context"
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

type block struct {
	ID    string `json:"id" pattern:"^a+$" jsonschema:"An a | b."`
	Slots int    `json:"slots,omitempty" min:"1" max:"9" default:"4"`
}

type sample struct {
	Mode  string            `json:"mode,omitempty" enum:"run,session" default:"run"`
	Names []string          `json:"names,omitempty" min:"1"`
	Block *block            `json:"block,omitempty"`
	Map   map[string]string `json:"map,omitempty"`
}

func TestDefaultsFillAPresentBlockAndLeaveAnAbsentOneAbsent(t *testing.T) {
	for text, want := range map[string]sample{
		``:                                     {Mode: "run"},
		`{"block":{"id":"a"},"map":{"k":"v"}}`: {Mode: "run", Block: &block{"a", 4}, Map: map[string]string{"k": "v"}},
	} {
		got, err := DecodeConfig[sample](&Setup{Config: []byte(text)})
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v %s", text, err, diff)
		}
	}
}

func TestEveryTagIsEnforced(t *testing.T) {
	for _, text := range []string{
		`{"mode":"walk"}`, `{"names":[]}`, `{"names":null}`, `{"typo":1}`, `{"block":{}}`, `{"block":{"id":"b"}}`,
		`{"block":{"id":"a","slots":0}}`, `{"block":{"id":"a","slots":10}}`, `{"map":{"k":1}}`,
	} {
		if _, err := DecodeConfig[sample](&Setup{Config: []byte(text)}); err == nil {
			t.Errorf("%s was accepted", text)
		}
	}
}

func TestParameterInAnotherCaseCannotSlipPastValidation(t *testing.T) {
	tool := NewTool(ToolSpec{}, func(_ int, _ context.Context, _ struct{}, in sample) (Result, error) {
		return Result{Text: in.Mode}, nil
	})
	got, err := tool.run(0, t.Context(), request{Input: []byte(`{"NAMES":[],"ſlots":1,"mOde":"walk"}`)})
	if err != nil || got.(Result).Text != "run" {
		t.Errorf("%v, %v", got, err)
	}
}

func TestDescribedConfigRejectsNothing(t *testing.T) {
	resolved, err := DescribedConfig[sample]().Resolve(nil)
	if err == nil {
		err = resolved.Validate(map[string]any{"mode": 7, "block": "x", "typo": true})
	}
	if err != nil {
		t.Error(err)
	}
}

func TestShapeNamesOnlyWhatIsRead(t *testing.T) {
	got, _ := json.Marshal(shapeOf(reflect.TypeFor[struct {
		Blocks []*block        `json:"blocks"`
		ByName map[string]bool `json:"byName"`
		Raw    json.RawMessage `json:"raw"`
	}]()))
	if want := `{"blocks":{"id":true,"slots":true},"byName":{"*":true},"raw":true}`; string(got) != want {
		t.Errorf("got %s", got)
	}
}

func TestConfigTableHasNestedKeys(t *testing.T) {
	rows := configRows("", StrictConfig[sample]())
	const want = "| `block.id` | An a \\| b. Required. |\n| `block.slots` | Default: `4`. |\n"
	if !strings.Contains(rows, want) {
		t.Errorf("got:\n%s", rows)
	}
}
