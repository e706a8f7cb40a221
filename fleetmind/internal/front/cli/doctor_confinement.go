package cli

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/fleetmind/internal/config"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config/local"
	"github.com/clawcrew/clawcrew/fleetmind/internal/setup"
	"github.com/clawcrew/clawcrew/tools/bridge"
	"github.com/clawcrew/clawcrew/tools/verify/sandbox"
)

// checkConfinement says what keeps workers and checks to their folder on this machine, and where that falls short.
func checkConfinement(ctx context.Context, host *bridge.Setup, cfg *config.Config) (found findingList) {
	const check = "confinement"
	if cfg.Worker == nil {
		return nil
	}
	confined := cfg.Repositories(local.In(host.StateDir))
	for _, name := range cfg.Unconfined() {
		delete(confined, name)
		key := "projects." + name
		problem := key + " is unconfined: its workers and checks can read your keys and change any file of yours"
		found.warn(check, problem, "remove "+key+".unconfined")
	}
	if len(confined) == 0 {
		return found
	}
	for _, name := range slices.Sorted(maps.Keys(confined)) {
		access := confined[name].Access
		for _, path := range slices.Concat(access.ReadPaths, access.WritePaths) {
			if _, err := os.Stat(path); err != nil {
				problem := fmt.Sprintf("projects.%s opens %s, which is not there", name, path)
				found.warn(check, problem, "make it, or mend readPaths or writePaths")
			}
		}
	}
	mechanism, err := sandbox.Choose(ctx)
	if err != nil {
		found.fail(check, err.Error()+" Tasks in a repository are held", sandbox.Mend)
		return found
	}
	account := mechanism.Name + " keeps workers and checks to their folder, and has passed its self-test. " +
		"The network is open to them"
	if gaps := mechanism.Gaps(); len(gaps) > 0 {
		account += ", and they can still " + strings.Join(gaps, "; ")
	}
	if agents := workersWithoutSandbox(host, cfg); len(agents) > 0 {
		const format = ". The file tools of %s are held by a hook alone; " +
			"the sandbox backend %q is stronger (see Safety in the manual)"
		account += fmt.Sprintf(format, strings.Join(agents, ", "), setup.Backend)
	}
	found.pass(check, account)
	return found
}

// workersWithoutSandbox returns the workers' agents that the host runs with no sandbox backend.
func workersWithoutSandbox(host *bridge.Setup, cfg *config.Config) (agents []string) {
	gateway, _ := setup.ReadGateway(host) // checkHostSettings reports the error.
	if gateway == nil {
		return nil
	}
	served, _ := cfg.Served() // checkRoles reports the error.
	for _, agent := range slices.Sorted(maps.Values(served)) {
		if gateway.Runs[agent].Sandbox == "" {
			agents = append(agents, agent)
		}
	}
	return agents
}
