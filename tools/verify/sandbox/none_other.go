//go:build !linux && !darwin

package sandbox

import (
	"os"
	"os/exec"
)

// With no mechanism, no cell is opened, and so nothing is launched.
var mechanisms []Mechanism

func adoptOrphans() error      { return nil }
func endDescendants(*exec.Cmd) {}
func giveWay() error           { return nil }
func machineMemory() int64     { return 0 }
func processTable() []process  { return nil }
func ownMemory(process) int64  { return 0 }
func diskTempDir() string      { return os.TempDir() }

const boundsInterval = watchInterval
