package sandbox

import (
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"

	"github.com/clawcrew/clawcrew/core/confinement"
	"github.com/clawcrew/clawcrew/core/network"
)

// noMechanism confines nothing. It is not among the mechanisms, so it is never chosen.
var noMechanism = Mechanism{Name: "none", start: startUnconfined}

func startUnconfined(cell *Cell, program []string, _ []*os.File) (*exec.Cmd, error) {
	cmd := cell.command(program...)
	cmd.SysProcAttr = ownGroup()
	return cmd, cmd.Start()
}

// OpenUnconfined returns a cell whose commands have all of the user's access. It only ends them when it is closed.
func OpenUnconfined(file, folder string, env []string) (*Cell, error) {
	if len(mechanisms) == 0 {
		return nil, fmt.Errorf("run a service on this system: %w", errors.ErrUnsupported)
	}
	root, err := os.MkdirTemp("", "fm-")
	if err != nil {
		return nil, fmt.Errorf("make a cell's temporary folder: %w", err)
	}
	cell := &Cell{
		Version:   cellVersion,
		Policy:    confinement.Policy{Folder: folder, Env: env, Network: network.Policy{Open: true}},
		Mechanism: noMechanism.Name,
		Bounds:    Bounds{MemoryMB: math.MaxInt32, Processes: math.MaxInt32},
		Root:      root,
		file:      file,
	}
	if err := cell.save(); err != nil {
		return nil, errors.Join(fmt.Errorf("open a cell for %s: %w", folder, err), RemoveAll(root))
	}
	return cell, nil
}

// Confines reports whether the cell keeps its commands to its policy.
func (c *Cell) Confines() bool { return c.Mechanism != noMechanism.Name }
