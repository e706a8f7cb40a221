//go:build !linux && !darwin

package sandbox

import "os/exec"

// With no mechanism, no cell is opened, and so nothing is launched.
var mechanisms []Mechanism

func adoptOrphans() error      { return nil }
func endDescendants(*exec.Cmd) {}
