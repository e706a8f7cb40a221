package cli

import (
	"context"
	"errors"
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
	open := cfg.WithOpenNetwork()
	for _, name := range open {
		key := "projects." + name
		problem := key + " has an open network: its workers and checks can send your code to anyone, " +
			"and reach every port of this machine"
		found.warn(check, problem, "remove "+key+".openNetwork, and name what they need in allowHosts and localPorts")
	}
	if len(open) < len(confined) {
		found = append(found, checkMechanism(ctx, false)...)
	}
	if len(open) > 0 {
		found = append(found, checkMechanism(ctx, true)...)
	}
	if agents := workersWithoutSandbox(host, cfg); len(agents) > 0 {
		const format = "The file tools of %s are held by a hook alone; " +
			"the sandbox backend %q is stronger (see Safety in the manual)"
		found.pass(check, fmt.Sprintf(format, strings.Join(agents, ", "), setup.Backend))
	}
	return found
}

// checkMechanism runs the self-test, and gives a line for each thing that it has shown.
func checkMechanism(ctx context.Context, openNetwork bool) (found findingList) {
	const check = "confinement"
	choice, err := sandbox.Choose(ctx, openNetwork)
	if err != nil {
		mend := sandbox.Mend
		if unavailable, ok := errors.AsType[*sandbox.Unavailable](err); ok && unavailable.OnlyWithOpenNetwork {
			mend += ". Or leave the network open to workers: `openclaw fleetmind setup --repo DIR --open-network`"
		}
		found.fail(check, err.Error()+" Tasks in a repository are held", mend)
		return found
	}
	account := choice.Name + " keeps workers and checks to their folder, and has passed its self-test"
	if openNetwork {
		account += " for the projects with an open network"
	}
	found.pass(check, account)
	for _, promise := range choice.Shown {
		found.pass("self-test", promise)
	}
	for _, gap := range choice.Gaps {
		found.pass("known gap", "A command can "+string(gap))
	}
	return found
}

// workersWithoutSandbox returns the workers' agents that have no sandbox backend, and could use one.
func workersWithoutSandbox(host *bridge.Setup, cfg *config.Config) (agents []string) {
	gateway, _ := setup.ReadGateway(host) // checkHostSettings reports the error.
	if gateway == nil {
		return nil
	}
	served, _ := cfg.Served() // checkRoles reports the error.
	for _, agent := range slices.Sorted(maps.Values(served)) {
		runs := gateway.Runs[agent]
		if runs.Sandbox == "" && !runs.IgnoresSandbox() {
			agents = append(agents, agent)
		}
	}
	return agents
}
