package text_test

import (
	"encoding/json"
	"testing"

	"github.com/clawcrew/clawcrew/core/text"
)

func TestOnlyAKeyThatOneObjectHasTwiceIsRepeated(t *testing.T) {
	for data, want := range map[string]string{
		`{"a":1,"b":{"a":2},"c":[{"a":3},{"a":4}]}`: "",
		`{"a":"\"a\":{","b":"a"}`:                   "",
		`{"a":{"b":1},"a":2}`:                       "a",
		`{"a":1,"\u0061":2}`:                        "a",
		`[{"tasks":1,"Tasks":2}]`:                   "Tasks",
	} {
		got := ""
		if key := text.FindRepeatedKey([]byte(data), true); key != nil {
			got = key.Name
		}
		if got != want {
			t.Errorf("%s repeats %q, want %q", data, got, want)
		}
	}
}

func FuzzScanJSON(f *testing.F) {
	f.Add([]byte(`{"a":["}\\",{"A":1,"a":2}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		text.JSONDepth(data)
		var value any
		if json.Unmarshal(data, &value) != nil {
			return
		}
		text.FindRepeatedKey(data, true)
		if key := text.FindRepeatedKey(text.JSON(value, ""), false); key != nil {
			t.Errorf("%q is repeated in what was written from a map", key.Name)
		}
	})
}
