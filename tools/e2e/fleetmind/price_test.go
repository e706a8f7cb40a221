package fleetmind

import (
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/tools/e2e/suite"
	"github.com/clawcrew/clawcrew/tools/internal/gateway"
)

func TestModelThatIsNewerThanTheHostGetsAPrice(t *testing.T) {
	r := team(t, gateway.Config{
		"workerAgentIds":            gateway.Config{"listed-agent": "listed", "unlisted-agent": "unlisted"},
		"delegationEvents.agentIds": []string{"listed-agent", "unlisted-agent"},
	})
	t.Run("FromTheRefreshedCatalogue", func(t *testing.T) { priceFromCatalogue(t, rig{r.Gateway, t, nil}) })
	t.Run("FromTheCommandInItsHold", func(t *testing.T) { priceFromCommand(t, rig{r.Gateway, t, nil}) })
}

// costsTwoDollars has a worker spend a million tokens under a limit in money.
func (r rig) costsTwoDollars(worker string) {
	r.t.Helper()
	id, _ := newID()
	r.Model.Script(delegated(id), shipAs(worker, id).Costing(1_000_000))
	r.create(id, worker, "--max-cost", "5")
	r.reaches(id, task.StageSignoff)
	suite.Holds(r.t, r.cli("task", "get", "--task-id", id), "$2.00")
}

func priceFromCatalogue(t *testing.T, r rig) {
	const catalogue = `{"schemaVersion": 1, "generatedAt": %d, "sourceCommit": "made-up",
		"providers": {"novel": {"models": [{"id": "listed", "cost": {"input": 2, "output": 2}}]}}}`
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, catalogue, time.Now().UnixMilli())
	}))
	defer server.Close()

	// The gateway's own config keeps it from downloading anything, so the command gets another.
	refreshing := filepath.Join(t.TempDir(), "openclaw.json")
	const settings = `{"plugins": {"enabled": false}, "models": {"catalogRefresh": {"url": %q}}}`
	suite.Must(t, os.WriteFile(refreshing, fmt.Appendf(nil, settings, server.URL+"/catalog.json"), 0o600))
	refresh := r.Command(t.Context(), "models", "refresh")
	refresh.Env = append(slices.Clone(refresh.Env), "OPENCLAW_CONFIG_PATH="+refreshing)
	if out, err := refresh.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	r.costsTwoDollars("listed")
}

func priceFromCommand(t *testing.T, r rig) {
	held, _ := newID()
	r.create(held, "unlisted", "--max-cost", "5", "--thread", ownChannel(held))
	told := html.UnescapeString(r.post(&r.Slack.Posts, held, "no price for").Text)
	r.cli("task", "abandon", "--task-id", held)

	command := regexp.MustCompile("`openclaw (config set .*)`").FindStringSubmatch(told)
	if command == nil {
		t.Fatalf("there is no command in: %s", told)
	}
	filledIn := strings.NewReplacer(":IN", ":2", ":OUT", ":2", "'", "").Replace(command[1])
	const applied = "config hot reload applied"
	reloads := len(r.Log(applied))
	_, err := r.OpenClaw(t.Context(), strings.Fields(filledIn)...)
	suite.Must(t, err)
	suite.Must(t, r.WaitLog(t.Context(), applied, reloads+1))
	r.costsTwoDollars("unlisted")
}
