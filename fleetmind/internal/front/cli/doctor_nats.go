package cli

import (
	"fmt"

	"github.com/clawcrew/clawcrew/core/outbox"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config"
	"github.com/clawcrew/clawcrew/fleetmind/internal/notify/natsbus"
	"github.com/clawcrew/clawcrew/fleetmind/internal/wiring"
	"github.com/clawcrew/clawcrew/tools/bridge/doctor"
)

func checkBuses(cfg *config.Config) (found findingList) {
	if bus := wiring.WorkerBus(cfg); bus != nil {
		found.add(checkBus("delegationEvents", bus, cfg.WorkerSubjects()))
	}
	if bus := wiring.PMBus(cfg); bus != nil {
		found.add(checkBus("terminalEvents", bus, outbox.PMSubjects(bus.Prefix)))
	}
	return found
}

// checkBus checks the NATS server that one key of the config names.
func checkBus(key string, bus *natsbus.Bus, subjects []string) doctor.Finding {
	if err := bus.Check(subjects); err != nil {
		fix := "check that the server is up, and " + key + "'s servers and credentials"
		return doctor.Fail("nats", key+": "+err.Error(), fix)
	}
	return doctor.Pass("nats", fmt.Sprintf("%s: %s answers", key, bus))
}
