package config_test

import (
	"encoding/json"
	"testing"

	"github.com/clawcrew/clawcrew/fleetmind/internal/config"
)

func TestAProjectThatOpensItsCellGetsMutantsOnlyIfItAsks(t *testing.T) {
	for settings, want := range map[string]int{
		`{}`:                                 6,
		`{"readPaths": ["/opt/sdk"]}`:        6,
		`{"mutants": 0}`:                     0,
		`{"writePaths": ["/srv"]}`:           0,
		`{"passEnv": ["DATABASE_URL"]}`:      0,
		`{"unconfined": true}`:               0,
		`{"unconfined": true, "mutants": 3}`: 3,
	} {
		var p config.Project
		if err := json.Unmarshal([]byte(settings), &p); err != nil {
			t.Fatal(err)
		}
		if got := p.Open("calc", "").Policy.Mutants; got != want {
			t.Errorf("%s gives %d mutants, and not %d", settings, got, want)
		}
	}
}
