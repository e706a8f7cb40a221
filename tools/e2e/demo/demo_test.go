// Package demo follows a newcomer on one running gateway: from one agent and a
// chat, through the installer and set-up, to the demo's story and an upgrade.
package demo

import (
	"context"
	"io"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/clawcrew/clawcrew/tools/bridge/doctor"
	"github.com/clawcrew/clawcrew/tools/e2e/suite"
	"github.com/clawcrew/clawcrew/tools/internal/demo"
	"github.com/clawcrew/clawcrew/tools/internal/gateway"
	"github.com/clawcrew/clawcrew/tools/internal/standin"
	"github.com/clawcrew/clawcrew/tools/internal/toolchain"
)

const (
	session   = "agent:main:aside"
	headcrab  = "plugins.entries.delegate-mode-enforcer"
	fleetmind = "plugins.entries.fleetmind-delegation"
)

// Some config is there before the plugins are, as for the ones that ours replace.
var shared = suite.Shared{Prepare: func(ctx context.Context, g *gateway.Gateway) (err error) {
	forge, err = demo.OpenForge(ctx, g)
	if err != nil {
		return err
	}
	if err := demo.Prepare(ctx, g); err != nil {
		return err
	}
	return g.Configure(gateway.Config{
		"gateway.tools.allow":                                       []string{"sessions_send"},
		"channels.telegram.dmPolicy":                                "pairing",
		headcrab + ".enabled":                                       false,
		headcrab + ".config.scope":                                  []string{"dm:*"},
		headcrab + ".config.agents":                                 []string{"main"},
		"plugins.entries.spawn-agent.hooks.allowConversationAccess": true,
	})
}}

var forge *demo.Forge

func TestMain(m *testing.M) { shared.Main(m) }

// journey is the gateway, and what one stage leaves for a later one.
type journey struct {
	*gateway.Gateway
	// child was spawned before spawn-agent's upgrade.
	child string
}

func TestFromOneAgentToALandedFeature(t *testing.T) {
	j := &journey{Gateway: shared.Get(t)}
	defer forge.Close()
	for _, stage := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"SpawnAgentWorksAlone", j.spawnAgentWorksAlone},
		{"InstallerKeepsConfigAndBindings", j.installerKeepsConfigAndBindings},
		{"FailedSetupLeavesTheConfig", j.failedSetupLeavesTheConfig},
		{"SetupMakesATeamOnce", j.setupMakesATeamOnce},
		{"TeamLandsTheFeature", j.teamLandsTheFeature},
		{"PMHasOneRuleForWhereWorkGoes", j.pmHasOneRule},
		{"BoardStaysOpenUntilItIsStopped", j.boardStaysOpen},
		{"IssueBecomesAMergedPullRequest", j.issueBecomesAMergedPullRequest},
		{"UpgradeOfFleetMindKeepsTheLedger", j.upgradeOfFleetMindKeepsTheLedger},
		{"UpgradeOfHeadcrabKeepsItReminding", j.upgradeOfHeadcrabKeepsItReminding},
		{"PeopleWriteToTheBot", j.peopleWriteToTheBot},
		{"AnotherRepositoryAddsAProject", j.anotherRepositoryAddsAProject},
		{"RemoveTakesAwayWhatSetupAdded", j.removeTakesAwayWhatSetupAdded},
		{"SetupAsksOnATerminal", j.setupAsksOnATerminal},
		{"DoctorsFixesMendAHandMadeTeam", j.doctorsFixesMendAHandMadeTeam},
	} {
		if !t.Run(stage.name, stage.run) {
			return // Each stands on those before it.
		}
	}
}

// untestedHost reports a run on a newer host, of which every doctor warns.
func untestedHost() bool { return toolchain.HostVersion() != doctor.TestedHost }

func (j *journey) config(t *testing.T) gateway.Config {
	t.Helper()
	config, err := j.ReadConfig()
	suite.Must(t, err)
	return config
}

// The host's starter files are turned on again, as in a team that was made by hand, and must not land.
func (j *journey) teamLandsTheFeature(t *testing.T) {
	const reloaded = "hot reload applied (agents.defaults.skipBootstrap)"
	suite.Must(t, j.Configure(gateway.Config{"agents.defaults.skipBootstrap": false}))
	suite.Must(t, j.WaitLog(t.Context(), reloaded, 1))
	var out strings.Builder
	err := demo.Play(t.Context(), &out, j.Gateway)
	t.Log(&out)
	suite.Must(t, err)
	suite.Holds(t, out.String(), "that we put into the changed lines")
	suite.Must(t, j.Configure(gateway.Config{"agents.defaults.skipBootstrap": true}))
	if strings.Contains(
		j.Model.Requests.All(standin.Prompted("has been delegated to you"))[0].System(),
		"# AGENTS.md - Your Workspace",
	) {
		t.Error("a worker has the host's starter file for its instructions")
	}
	if landed, _ := filepath.Glob(filepath.Join(demo.Repository(j.Gateway), "*.md")); landed != nil {
		t.Errorf("the host's files landed: %q", landed)
	}
}

func (j *journey) pmHasOneRule(t *testing.T) {
	prompt := j.Model.Requests.All(standin.Prompted(demo.Request))[0].System()
	suite.Holds(t, prompt, "## Your FleetMind team", "to your team, if this prompt gives you one")
	if strings.Contains(prompt, "delegate via `sessions_spawn`") {
		t.Error("the host still tells the PM to give coding to subagents")
	}
}

// transcript is what a command has printed so far.
type transcript struct {
	mu   sync.Mutex
	text string
}

func (s *transcript) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.text += string(p)
	return len(p), nil
}

func (s *transcript) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text
}

func (s *transcript) address() string {
	return strings.TrimSpace(regexp.MustCompile(`http://127\.0\.0\.1:\S+\s`).FindString(s.String()))
}

func (j *journey) boardStaysOpen(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var out transcript
	served := make(chan error, 1)
	go func() { served <- demo.ServeBoard(ctx, &out, j.Gateway) }()
	suite.Must(t, standin.Until(ctx, "the board's address", func() bool { return out.address() != "" }))
	address, secret, _ := strings.Cut(out.address(), "#secret=")
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
	suite.Must(t, err)
	request.Header.Set("Authorization", "Bearer "+secret)
	browse := func() (string, error) {
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return "", err
		}
		defer response.Body.Close()
		page, err := io.ReadAll(response.Body)
		return string(page), err
	}
	page, err := browse()
	suite.Must(t, err)
	suite.Holds(t, page, "Add summary")
	stop()
	suite.Must(t, <-served)
	suite.Must(
		t,
		standin.Until(t.Context(), "the board to close", func() bool { _, err := browse(); return err != nil }),
	)
}
