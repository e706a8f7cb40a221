package config

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/clawcrew/clawcrew/core/scope"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

func parse(t *testing.T, text string) Config {
	t.Helper()
	config, mistake := Parse([]byte(text))
	if mistake != nil {
		t.Fatalf("%s: %s", text, mistake)
	}
	return config
}

func TestDefaultsAreTheDeclaredOnes(t *testing.T) {
	keys, err := bridge.DecodeConfig[Keys](&bridge.Setup{Config: []byte(`{"features":{}}`)})
	if err != nil {
		t.Fatal(err)
	}
	declared, _ := json.Marshal(keys)
	if keys.Features != (Features{true, true, true}) {
		t.Errorf("declared: %s", declared)
	}
	for _, text := range []string{``, `{}`, `{"features":{}}`} {
		if diff := cmp.Diff(
			parse(t, string(declared)),
			parse(t, text),
			cmp.AllowUnexported(scope.Selector{}),
		); diff != "" {
			t.Errorf("%q: %s", text, diff)
		}
	}
}

func TestEachFeatureGoesOffAlone(t *testing.T) {
	for name, want := range map[string]Features{
		"promptReminder": {false, true, true}, "taskWrapping": {true, false, true}, "forthrightCommunication": {true, true, false},
	} {
		if got := parse(t, `{"features":{"`+name+`":false}}`).Features; got != want {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestMistakeNamesTheKeyAndNeverTheValue(t *testing.T) {
	for text, key := range map[string]string{
		`"canary"`:                                 "config",
		`{"targetDirectIds":["canary"]}`:           "targetDirectIds",
		`{"targetDirectSessionKeys":["canary"]}`:   "targetDirectSessionKeys",
		`{"enabled":true}`:                         "enabled",
		`{"logging":{"level":"canary"}}`:           "logging",
		`{"Scope":["dm:canary"]}`:                  "Scope",
		`{"directToolBlocking":true}`:              "directToolBlocking",
		`{"features":{"directToolBlocking":true}}`: "features.directToolBlocking",
		`{"features":{"taskWrapping":"canary"}}`:   "features.taskWrapping",
		`{"features":{"taskWrapping":null}}`:       "features.taskWrapping",
		`{"features":["canary"]}`:                  "features",
		`{"features":null}`:                        "features",
		`{"scope":[]}`:                             "scope",
		`{"scope":"dm:canary"}`:                    "scope",
		`{"scope":["dm:canary",7]}`:                "scope",
		`{"scope":[null]}`:                         "scope[0]",
		`{"scope":["dm:*","group:canary"]}`:        "scope[1]",
		`{"scope":["dm:"]}`:                        "scope[0]",
		`{"scope":["dm:any"]}`:                     "scope[0]",
		`{"scope":["dm:@canary:example.org"]}`:     "scope[0]",
		`{"agents":[]}`:                            "agents",
		`{"agents":["agent:canary"]}`:              "agents[0]",
	} {
		config, mistake := Parse([]byte(text))
		if mistake == nil || !strings.HasPrefix(mistake.String(), `"`+key+`" `) ||
			strings.Contains(mistake.String(), "canary") {
			t.Errorf("%s: %v", text, mistake)
		}
		if config.Features != (Features{}) || config.Scope.Selectors != nil {
			t.Errorf("%s left %+v active", text, config)
		}
	}
}

func TestReach(t *testing.T) {
	const perPeer, bound = `{"session":{"dmScope":"per-peer"}}`, `{"bindings":[{"agentId":"main","session":{"dmScope":"per-peer"}}]}`
	for _, c := range []struct {
		config, host string
		want         Gap
	}{
		{`{}`, `{}`, DMsGoToMain},
		{`{}`, perPeer, NoGap},
		{`{}`, bound, NoGap},
		{`{}`, strings.Replace(bound, `"main"`, `"other"`, 1), DMsGoToMain},
		{`{"scope":["session:main"]}`, `{}`, NoGap},
		{`{"scope":["session:main"]}`, perPeer, MainGetsNoDMs},
		{`{"scope":["session:main"]}`, `{"session":{"scope":"global"}}`, GlobalSession},
		{`{}`, `{"agents":{"entries":{"other":{}}}}`, NoSuchAgent},
	} {
		var host bridge.HostConfig
		if err := json.Unmarshal([]byte(c.host), &host); err != nil {
			t.Fatal(err)
		}
		if got := parse(t, c.config).Reach(&host); got != c.want {
			t.Errorf("%s on %s: %q, want %q", c.config, c.host, got.Problem(), c.want.Problem())
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(`{"scope":["dm:a"],"agents":["a"],"features":{"taskWrapping":false}}`)
	f.Fuzz(func(t *testing.T, text string) {
		config, mistake := Parse([]byte(text))
		if active := len(config.Scope.Selectors) > 0; active == (mistake != nil) {
			t.Errorf("%q gave %+v and %v", text, config, mistake)
		}
	})
}
