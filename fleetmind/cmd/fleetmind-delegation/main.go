// Command fleetmind-delegation is the binary of the FleetMind delegation plugin for OpenClaw.
package main

import (
	"github.com/clawcrew/clawcrew/fleetmind/internal/front/plugin"
	"github.com/clawcrew/clawcrew/tools/bridge"
	"github.com/clawcrew/clawcrew/tools/verify/sandbox"
)

func main() {
	sandbox.RunIfLauncher()
	bridge.Main(plugin.New())
}
