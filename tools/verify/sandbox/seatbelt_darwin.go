package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"github.com/clawcrew/clawcrew/core/network"
)

var mechanisms = []Mechanism{
	{Name: "Seatbelt", gaps: seatbeltGaps, network: keepsToLoopback, start: startUnderSeatbelt},
}

func seatbeltGaps(openNetwork bool) []Gap {
	gaps := []Gap{gapNames, gapOutliving}
	if !openNetwork {
		gaps = append(gaps, gapLocalPorts)
	}
	return gaps
}

// seatbeltRules deny files, signals and sockets. Later rules win.
const seatbeltRules = `(version 1)
(allow default)
(deny file-read-data file-write* signal appleevent-send lsopen)
(deny network-outbound (remote unix-socket))
(deny mach-lookup (global-name "com.apple.SecurityServer"))
(allow signal (target same-sandbox))
(allow network-outbound (remote unix-socket (path-literal "/private/var/run/mDNSResponder")))
(allow file-read-data (literal "/"))
(allow file-read-data file-write-data (regex #"^/dev/(null|zero|u?random|dtracehelper|fd/.*)$"))
`

const loopbackOnly = `(deny network-outbound)
(allow network-outbound (remote ip "localhost:*"))
`

// startUnderSeatbelt passes each path as a parameter, so that none is read as a rule.
func startUnderSeatbelt(cell *Cell, program []string, _ []*os.File) (*exec.Cmd, error) {
	line := []string{"/usr/bin/sandbox-exec"}
	profile := seatbeltRules
	if !cell.Network.Open {
		profile += loopbackOnly
	}
	for i, path := range cell.Read {
		line = append(line, fmt.Sprintf("-DR%d=%s", i, path))
		profile += fmt.Sprintf("(allow file-read-data (subpath (param \"R%d\")))\n", i)
	}
	for i, path := range cell.Write {
		line = append(line, fmt.Sprintf("-DW%d=%s", i, path))
		profile += fmt.Sprintf("(allow file-read-data file-write* network-outbound (subpath (param \"W%d\")))\n", i)
	}
	line = append(line, "-p", profile)
	cmd := cell.command(append(line, program...)...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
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
