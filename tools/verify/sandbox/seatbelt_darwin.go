package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/clawcrew/clawcrew/core/confinement"
	"github.com/clawcrew/clawcrew/core/network"
)

var mechanisms = []Mechanism{{
	Name:    "Seatbelt",
	gaps:    seatbeltGaps,
	network: keepsToLoopback,
	prepare: addSystemFolders,
	start:   startUnderSeatbelt,
}}

func seatbeltGaps(openNetwork bool) []Gap {
	gaps := []Gap{gapNames, gapOutliving}
	if !openNetwork {
		gaps = append(gaps, gapLocalPorts, gapTrustService)
	}
	return gaps
}

// addSystemFolders gives a cell a folder of its own in the user's temporary folder, and one in their cache folder.
func addSystemFolders(cell *Cell, places confinement.Places) error {
	suffix := filepath.Base(cell.Root) + "-own"
	for _, name := range []string{"DARWIN_USER_TEMP_DIR", "DARWIN_USER_CACHE_DIR"} {
		out, err := exec.Command("/usr/bin/getconf", name).Output()
		if err != nil {
			return fmt.Errorf("ask for %s: %w", name, err)
		}
		folder := filepath.Join(strings.TrimSpace(string(out)), suffix)
		if err := os.Mkdir(folder, 0o700); err != nil {
			return err
		}
		cell.Annexes = append(cell.Annexes, folder)
	}
	cell.Write = append(cell.Write, grant(nil, cell.Annexes...)...)
	cell.Env = confinement.MacVariables(cell.Env, suffix, places)
	return nil
}

func startUnderSeatbelt(cell *Cell, program []string, _ []*os.File) (*exec.Cmd, error) {
	line := slices.Concat([]string{"/usr/bin/sandbox-exec"}, confinement.Seatbelt(cell.Policy), []string{"--"}, program)
	cmd := cell.command(line...)
	cmd.SysProcAttr = ownGroup()
	return cmd, cmd.Start()
}

func adoptOrphans() error {
	_, _ = syscall.Setsid() // It fails only for a process that leads its group already.
	return nil
}

func endDescendants(cmd *exec.Cmd) {
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // Usually none is left.
}

var errNoNamespaces = errors.New("macOS has no namespaces")

func makeNamespaces([]network.Target) (ownNetwork, error) { return ownNetwork{}, errNoNamespaces }
func listenAndHandOver([]string) (int, error)             { return 0, errNoNamespaces }
