// Command fleetmind-delegation is the binary of the FleetMind delegation plugin for OpenClaw.
package main

import (
	"github.com/clawcrew/clawcrew/fleetmind/internal/front/plugin"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

func main() { bridge.Main(plugin.New()) }
