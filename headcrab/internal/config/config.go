// Package config reads Headcrab's config. The manifest rejects nothing, since a
// config that fails it would stop the gateway; this is where a mistake is found.
package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/clawcrew/clawcrew/core/scope"
)

// Keys declares the config, for the manifest and the manual.
type Keys struct {
	Scope    []string `json:"scope,omitempty" default:"[\"dm:*\"]" jsonschema:"The sessions to act in: dm:* for every direct message, dm:ID for one person's, session:main for the agent's main session, session:dashboard for those opened in the Control UI."`
	Agents   []string `json:"agents,omitempty" default:"[\"main\",\"root\"]" jsonschema:"The agents whose sessions the scope covers."`
	Features Features `json:"features,omitzero" jsonschema:"Switches. Each is on unless it is false."`
}

// Features are the things that Headcrab does.
type Features struct {
	PromptReminder          bool `json:"promptReminder,omitempty" default:"true" jsonschema:"Remind the agent, each turn, to delegate."`
	TaskWrapping            bool `json:"taskWrapping,omitempty" default:"true" jsonschema:"Frame the task of each sessions_spawn call."`
	ForthrightCommunication bool `json:"forthrightCommunication,omitempty" default:"true" jsonschema:"In that frame, ask the worker to be candid about failures and doubts."`
}

// Config is a valid config. The zero Config does nothing anywhere.
type Config struct {
	Scope scope.Scope
	Features
}

// Mistake is what is wrong with a config. It names a key and never a value, and
// only this package can make one, so it is safe to log.
type Mistake struct{ key, problem string }

func (m *Mistake) String() string { return fmt.Sprintf("%.80q %s", m.key, m.problem) }

// Parse reads a config. With a mistake, the Config is the zero one.
func Parse(raw json.RawMessage) (Config, *Mistake) {
	config := Config{
		Scope:    scope.Scope{Agents: []string{"main", "root"}, Selectors: []scope.Selector{scope.AnyDM}},
		Features: Features{true, true, true},
	}
	if len(raw) == 0 {
		return config, nil
	}
	features := func(key string, raw json.RawMessage) *Mistake {
		return object(key, key+".", raw, map[string]reader{
			"promptReminder":          flag(&config.PromptReminder),
			"taskWrapping":            flag(&config.TaskWrapping),
			"forthrightCommunication": flag(&config.ForthrightCommunication),
		})
	}
	mistake := object("config", "", raw, map[string]reader{
		"scope":    list(&config.Scope.Selectors, scope.ParseSelector),
		"agents":   list(&config.Scope.Agents, parseAgent),
		"features": features,
	})
	if mistake != nil {
		return Config{}, mistake
	}
	return config, nil
}

// reader stores the value of one key. None passes on an error from
// encoding/json, because those quote values.
type reader func(key string, raw json.RawMessage) *Mistake

func object(key, prefix string, raw json.RawMessage, readers map[string]reader) *Mistake {
	var values map[string]json.RawMessage
	if json.Unmarshal(raw, &values) != nil || values == nil {
		return &Mistake{key, "must be an object"}
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		read, known := readers[name]
		if !known {
			return &Mistake{
				prefix + name,
				fmt.Sprintf("is not a key; the keys there are %v", slices.Sorted(maps.Keys(readers))),
			}
		}
		if mistake := read(prefix+name, values[name]); mistake != nil {
			return mistake
		}
	}
	return nil
}

func flag(into *bool) reader {
	return func(key string, raw json.RawMessage) *Mistake {
		var value *bool
		if json.Unmarshal(raw, &value) != nil || value == nil {
			return &Mistake{key, "must be true or false"}
		}
		*into = *value
		return nil
	}
}

func list[T any](into *[]T, parse func(string) (T, error)) reader {
	return func(key string, raw json.RawMessage) *Mistake {
		var texts []string
		if json.Unmarshal(raw, &texts) != nil || len(texts) == 0 {
			return &Mistake{key, "must be a list of one or more strings"}
		}
		*into = nil
		for i, text := range texts {
			item, err := parse(text)
			if err != nil {
				return &Mistake{fmt.Sprintf("%s[%d]", key, i), "is " + err.Error()}
			}
			*into = append(*into, item)
		}
		return nil
	}
}

var errAgent = errors.New("not an agent id")

func parseAgent(id string) (string, error) {
	if !scope.IsID(id) {
		return "", errAgent
	}
	return id, nil
}
