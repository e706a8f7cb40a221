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
	"github.com/clawcrew/clawcrew/tools/bridge/doctor"
	"github.com/clawcrew/clawcrew/tools/verify/sandbox"
)

// checkConfinement says what keeps workers and checks to their folder on this machine, and where that falls short.
func checkConfinement(ctx context.Context, host *bridge.Setup, cfg *config.Config) (findings []doctor.Finding) {
	const check = "confinement"
	if cfg.Worker == nil {
		return nil
	}
	projects := cfg.Repositories(local.In(host.StateDir))
	for _, name := range cfg.Unconfined() {
		delete(projects, name)
		findings = append(
			findings,
			doctor.Warn(
				check,
				"projects."+name+" is unconfined: its workers and checks can read your keys and change any file of yours",
				"remove projects."+name+".unconfined",
			),
		)
	}
	if len(projects) == 0 {
		return findings
	}
	for _, name := range slices.Sorted(maps.Keys(projects)) {
		for _, path := range slices.Concat(projects[name].Access.ReadPaths, projects[name].Access.WritePaths) {
			if _, err := os.Stat(path); err != nil {
				findings = append(
					findings,
					doctor.Warn(
						check,
						fmt.Sprintf("projects.%s opens %s, which is not there", name, path),
						"make it, or mend readPaths or writePaths",
					),
				)
			}
		}
	}
	mechanism, err := sandbox.Choose(ctx)
	if err != nil {
		return append(findings, doctor.Fail(check, err.Error()+" Tasks in a repository are held", sandbox.Mend))
	}
	held := mechanism.Name + " keeps workers and checks to their folder, and has passed its self-test. The network is open to them"
	if gaps := mechanism.Gaps(); len(gaps) > 0 {
		held += ", and they can still " + strings.Join(gaps, "; ")
	}
	if gateway, _ := setup.ReadGateway(host); gateway != nil { // Another check reports an error.
		served, _ := cfg.Served()
		bare := slices.DeleteFunc(
			slices.Sorted(maps.Values(served)),
			func(agent string) bool { return gateway.Runs[agent].Sandbox != "" },
		)
		if len(bare) > 0 {
			held += fmt.Sprintf(
				". The file tools of %s are held by a hook alone; the sandbox backend %q is stronger (see Safety in the manual)",
				strings.Join(bare, ", "),
				setup.Backend,
			)
		}
	}
	return append(findings, doctor.Pass(check, held))
}
