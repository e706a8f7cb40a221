package bridge

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/jsonschema-go/jsonschema"
)

func TestEveryKeyHasAHintAndSecretsAreSensitive(t *testing.T) {
	type server struct {
		Key string `json:"apiKey" label:"API key" secret:"true" jsonschema:"Opens it."`
	}
	type config struct {
		MaxTokensPerDay int               `json:"maxTokensPerDay"`
		URLs            []string          `json:"urls" label:"URLs" secret:"true"`
		Main            *server           `json:"main"`
		ByName          map[string]server `json:"byName"`
		Spares          []server          `json:"spares"`
	}
	key := uiHint{Label: "API key", Help: "Opens it.", Sensitive: true}
	want := map[string]uiHint{
		"maxTokensPerDay": {Label: "Max tokens per day"},
		"urls":            {Label: "URLs", Sensitive: true},
		"urls[]":          {Sensitive: true},
		"main":            {Label: "Main"},
		"main.apiKey":     key,
		"byName":          {Label: "By name"},
		"byName.*.apiKey": key,
		"spares":          {Label: "Spares"},
		"spares[].apiKey": key,
	}
	for kind, schema := range map[string]*jsonschema.Schema{
		"strict":    StrictConfig[config](),
		"described": DescribedConfig[config](),
	} {
		if diff := cmp.Diff(want, uiHints(schema)); diff != "" {
			t.Errorf("the hints of a %s config: %s", kind, diff)
		}
	}
}
