package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config/local"
	"github.com/clawcrew/clawcrew/tools/bridge"
	"github.com/clawcrew/clawcrew/tools/bridge/doctor"
)

// checkGrant only warns: all else works without the grant.
func checkGrant(setup *bridge.Setup, cfg *config.Config, info bridge.Info) []doctor.Finding {
	var lost []string
	if len(cfg.PMAgentIDs) > 0 {
		lost = append(lost, "the PM is not told of its workers and projects")
	}
	if len(cfg.Projects) > 0 && cfg.Worker != nil {
		lost = append(lost, "a turn for a stopped task is ended only once it has begun")
	}
	if lost == nil {
		return nil
	}
	findings := doctor.ConversationGrant(setup, info)
	for i, f := range findings {
		if f.Status == doctor.Fault {
			findings[i].Status = doctor.Warning
			findings[i].Message += ": " + strings.Join(lost, ", and ")
		}
	}
	return findings
}

// checkGateway reads what the gateway's process has left in the state folder.
func checkGateway(setup *bridge.Setup) (found findingList) {
	const mendState = "do as it says, then run `openclaw plugins reload fleetmind-delegation`"
	dir := local.In(setup.StateDir)
	running, err := dir.Running()
	if err != nil {
		found.fail("state", err.Error(), mendState)
	}
	spending, err := dir.Spending()
	if err != nil {
		found.fail("state", err.Error(), mendState)
	}
	if isOutOfDate(setup, running) {
		const fix = "run `openclaw plugins reload fleetmind-delegation` once no turn is running, or restart the gateway"
		found.fail("config", "the running config is out of date: the gateway has not taken up the last change", fix)
	}
	if dir.Paused() {
		found.warn("paused", "this gateway starts no runs", "run `openclaw fleetmind resume`")
	}
	now := time.Now()
	sinceYesterday := spending.On(now).Plus(spending.On(now.AddDate(0, 0, -1)))
	if sinceYesterday.Unreported > 0 {
		const format = "the runtime reported no usage for %s since yesterday, " +
			"so what tasks spend is unknown, and budgets cannot hold"
		problem := fmt.Sprintf(format, text.Count(sinceYesterday.Unreported, "model call"))
		found.warn("usage", problem, "give the workers a model or runtime that reports its usage")
	}
	return found
}

// isOutOfDate reports whether a gateway is running with another config than the saved one.
func isOutOfDate(setup *bridge.Setup, running local.Running) bool {
	if setup.HostConfig == nil || !running.Alive() {
		return false
	}
	saved, err := config.Read(setup) // This is without the flags that override it.
	return err == nil && running.Digest != local.Digest(saved)
}
