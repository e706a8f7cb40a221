package bridge

import (
	"regexp"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// uiHint is what the host's settings page shows for one key of the config.
type uiHint struct {
	Label string `json:"label,omitempty"`
	Help  string `json:"help,omitempty"`
	// Sensitive has the host hide the value, on that page and wherever it prints the config.
	Sensitive bool `json:"sensitive,omitempty"`
}

// uiHints returns a hint for each key of a config's schema, by the key's path.
func uiHints(config *jsonschema.Schema) map[string]uiHint {
	hints := map[string]uiHint{}
	addHints(hints, "", config)
	return hints
}

// addHints spells paths as the host does: "*" is any key of a map, and "[]" any item of a list.
func addHints(hints map[string]uiHint, prefix string, object *jsonschema.Schema) {
	for name, property := range object.Properties {
		path := prefix + name
		hints[path] = uiHint{Label: labelOf(name, property), Help: property.Description, Sensitive: property.WriteOnly}
		addHints(hints, path+".", property)
		if each := property.AdditionalProperties; each != nil {
			addHints(hints, path+".*.", each)
		}
		if each := property.Items; each != nil {
			addHints(hints, path+"[].", each)
			if property.WriteOnly { // The host does not hide the items for their list's sake.
				hints[path+"[]"] = uiHint{Sensitive: true}
			}
		}
	}
}

var wordOfKey = regexp.MustCompile(`[A-Z]?[a-z0-9]+|[A-Z]+`)

// labelOf returns a key's label tag, or else its name in words: "Max tokens" for maxTokens.
func labelOf(name string, property *jsonschema.Schema) string {
	if property.Title != "" {
		return property.Title
	}
	words := strings.Join(wordOfKey.FindAllString(name, -1), " ")
	return strings.ToUpper(words[:1]) + strings.ToLower(words[1:])
}
