// Command spawn-agent is the binary of the spawn-agent plugin for OpenClaw.
package main

import (
	"github.com/clawcrew/clawcrew/spawnagent/internal/plugin"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

func main() { bridge.Main(plugin.New()) }
