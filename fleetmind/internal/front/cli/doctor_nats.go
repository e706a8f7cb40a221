package cli

import (
	"fmt"

	"github.com/clawcrew/clawcrew/core/outbox"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config"
	"github.com/clawcrew/clawcrew/fleetmind/internal/notify/natsbus"
	"github.com/clawcrew/clawcrew/tools/bridge/doctor"
)

func checkBuses(cfg *config.Config) (findings []doctor.Finding) {
	check := func(block string, bus *natsbus.Bus, subjects []string) {
		if err := bus.Check(subjects); err != nil {
			findings = append(
				findings,
				doctor.Fail(
					"nats",
					block+": "+err.Error(),
					"check that the server is up, and "+block+"'s servers and credentials",
				),
			)
		} else {
			findings = append(findings, doctor.Pass("nats", fmt.Sprintf("%s: %s answers", block, bus)))
		}
	}
	if bus := cfg.WorkerBus(); bus != nil {
		check("delegationEvents", bus, cfg.WorkerSubjects())
	}
	if bus := cfg.PMBus(); bus != nil {
		check("terminalEvents", bus, outbox.PMSubjects(bus.Prefix))
	}
	return findings
}
