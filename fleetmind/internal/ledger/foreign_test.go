package ledger_test

import (
	"encoding/json"
	"testing"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
)

func TestAForeignAttributeHasOneTypeAndOneSpelling(t *testing.T) {
	for given, want := range map[string]string{
		`{ "S": "\u003c" }`:                     `{"S":"<"}`,
		`{"M":{"b":{"N":"1.50"},"a":{"L":[]}}}`: `{"M":{"a":{"L":[]},"b":{"N":"1.50"}}}`,
		`{}`:                                    "",
		`null`:                                  "",
		`"text"`:                                "",
		`{"S":"a","N":"1"}`:                     "",
		`{"L":[{"X":"a"}]}`:                     "",
	} {
		foreign := task.Foreign{"theirs": json.RawMessage(given)}
		got := ""
		if err := ledger.NormalizeForeign(foreign); err == nil {
			got = string(foreign["theirs"])
		}
		if got != want {
			t.Errorf("%s becomes %q, want %q", given, got, want)
		}
	}
}
