// Command headcrab is the binary of the Headcrab plugin for OpenClaw.
package main

import (
	"github.com/clawcrew/clawcrew/headcrab/internal/plugin"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

func main() { bridge.Main(plugin.New()) }
