package roster_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/core/roster"
	"github.com/clawcrew/clawcrew/core/task"
)

var team = roster.Team{Projects: map[string]roster.Project{
	"pflag": {Repo: "/srv/flags-checkout"}, "api": {}, "acme/billing-service": {}, "site": {}, "site2": {},
}}

func TestNearMissOfAProjectIsRefusedWithItsName(t *testing.T) {
	for meant, names := range map[string][]string{
		`"pflag"`: {
			"spf13/pflag", "pflag/v2", "PFlag", "pflag.git", "https://github.com/spf13/pflag.git/", "git@github.com:spf13/pflag.git",
			"pflga", "pflags", "p-flag", "spf13/pflg", "/srv/flags-checkout/", "flags-checkout", `C:\src\pflag`,
		},
		`"api"`:                  {"API", "acme/api"},
		`"acme/billing-service"`: {"billing-service", "billing_service", "biling-servce", "acme-billing-service"},
		`"site" or "site2"`:      {"site3"},
	} {
		for _, name := range names {
			err := team.CheckProject(name)
			if !errors.Is(err, task.BadInput) || !strings.Contains(err.Error(), "use "+meant+",") {
				t.Errorf("%q: got %v, want a refusal that names %s", name, err, meant)
			}
		}
	}
}

func TestAnotherProjectIsAllowedWithAWarning(t *testing.T) {
	for _, name := range []string{"app", "cobra", "spf13/cobra", "acme/web", "srv", "pflag-docs", "/"} {
		other := &task.Task{Record: task.Record{Project: name}}
		err := team.CheckProject(name)
		doubts := team.Doubts(other, other)
		if err != nil || strings.Count(doubts, "is not configured") != 1 {
			t.Errorf("%q: got %v, and %q", name, err, doubts)
		}
	}
	if err := team.CheckProject("site2"); err != nil {
		t.Errorf("a configured name that is like another: %v", err)
	}
}
