package sandbox

import (
	"fmt"
	"os/exec"
	"syscall"
)

var mechanisms = []Mechanism{{Name: "Seatbelt", Gaps: seatbeltGaps, start: startUnderSeatbelt}}

func seatbeltGaps() []string {
	return []string{
		"see the names of files outside, use the services of macOS, and outlive their run by leaving their process group",
	}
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

// startUnderSeatbelt passes each path as a parameter, so that none is read as a rule.
func startUnderSeatbelt(cell *Cell, program []string) (*exec.Cmd, error) {
	line := []string{"/usr/bin/sandbox-exec"}
	profile := seatbeltRules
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
