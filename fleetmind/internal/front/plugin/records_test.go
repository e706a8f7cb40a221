//go:build conformance

package plugin_test

import (
	"encoding/json"
	"maps"
	"regexp"
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/fleetmind/internal/front/plugin"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
)

type toolRecords struct {
	Config object
	Tools  []struct {
		Name       string
		Optional   bool
		Parameters schema
	}
	Seeds []ledgertest.Item `json:"seed_items"`
	Calls []struct {
		Tool, Case string
		Params     object
		Requests   map[string]int `json:"dynamodb_requests"`
		IsError    bool           `json:"is_error"`
		JSON       json.RawMessage
	}
	Gates []struct {
		Tool    string
		AgentID *string
		Params  object
		Allowed bool
	} `json:"gate_cases"`
}

type schema struct {
	Required   []string
	Properties map[string]object
}

func TestRecordedParameters(t *testing.T) {
	ours := plugin.New().Tools
	for i, want := range ledgertest.Records[toolRecords](t, "tools.json").Tools {
		got := ledgertest.Recast[schema](ours[i].Parameters)
		maps.DeleteFunc(got.Properties, func(name string, p object) bool {
			delete(p, "description")
			return want.Parameters.Properties[name] == nil // Ours may add optional ones.
		})
		same(t, want.Name, []any{ours[i].Name, ours[i].Optional, got}, []any{want.Name, want.Optional, want.Parameters})
	}
}

func TestRecordedGates(t *testing.T) {
	records := ledgertest.Records[toolRecords](t, "tools.json")
	roles := object{
		"workerAgentIds":   records.Config["workerAgentIds"],
		"reviewerAgentIds": records.Config["reviewerAgentIds"],
	}
	l := start(t, roles)
	for _, c := range records.Gates {
		text, _ := l.tool(c.Tool, object{"agentId": c.AgentID}, c.Params)
		if strings.Contains(text, "not allowed") == c.Allowed {
			t.Errorf("%+v: got %s", c, text)
		}
	}
	same(t, "cases", len(records.Gates), 40)
}

func TestRecordedCalls(t *testing.T) {
	records := ledgertest.Records[toolRecords](t, "tools.json")
	moved := regexp.MustCompile(
		`"(accepted|shipped|signed_off|merged|expires)_at": [^,\n]+`,
	) // Our clock is not the recorded one.
	added := regexp.MustCompile(
		`,\s+(?:"title": ".*",\s+)?"stage": ".*"(?:,\s+"reason": ".*")?(\s+\})`,
	) // Ours follow FleetMind's fields.
	ledgertest.Each(t, func(t *testing.T, f *ledgertest.Fixture) {
		config := object{
			"workerAgentIds":   object{"forge": "forge", "pixel": "pixel"},
			"reviewerAgentIds": []string{"reviewer"},
		}
		if f.Table != nil {
			config["tableName"] = f.Table.Name
		}
		l := start(t, config)
		if f.Table == nil {
			f = l.Fixture
		}
		for _, item := range records.Seeds {
			f.Seed(item)
		}
		for _, c := range records.Calls {
			name, agent := c.Tool+" "+c.Case, c.Params["worker"]
			if agent == nil {
				agent = "reviewer"
			}
			text, ok := l.tool(c.Tool, object{"agentId": agent}, c.Params)
			same(t, name+" is an error", !ok, c.IsError)
			if c.JSON != nil {
				want, err := json.MarshalIndent(c.JSON, "", "  ")
				must(t, err)
				normalised := moved.ReplaceAllString(added.ReplaceAllString(text, "$1"), "$1")
				same(t, name, normalised, moved.ReplaceAllString(string(want), "$1"))
			} else if !strings.Contains(text, c.Params["taskId"].(string)) {
				t.Errorf("%s does not name the task: %s", name, text)
			}
			if f.Table != nil {
				counts := f.Table.Count()
				if c.Requests["UpdateItem"] > 0 { // A sign-off or a merge by an agent is told, so its one write has a notice in it.
					counts["UpdateItem"] += counts["TransactWriteItems"]
					delete(counts, "TransactWriteItems")
				}
				for op, n := range counts {
					if n > c.Requests[op] {
						t.Errorf("%s made %d of %s", name, n, op)
					}
				}
			}
		}
		same(t, "calls", len(records.Calls), 27)
	})
}
