package confine

import (
	"fmt"
	"os/exec"
	"syscall"
)

var mechanisms = []Mechanism{{Name: "Seatbelt", start: startUnderSeatbelt, Gaps: func() []string {
	return []string{
		"see the names of files outside, use the services of macOS, and outlive their run by leaving their process group",
	}
}}}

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
func startUnderSeatbelt(c *Cell, program []string) (*exec.Cmd, error) {
	words, profile := []string{"/usr/bin/sandbox-exec"}, seatbeltRules
	for i, path := range c.Read {
		words = append(words, fmt.Sprintf("-DR%d=%s", i, path))
		profile += fmt.Sprintf("(allow file-read-data (subpath (param \"R%d\")))\n", i)
	}
	for i, path := range c.Write {
		words = append(words, fmt.Sprintf("-DW%d=%s", i, path))
		profile += fmt.Sprintf("(allow file-read-data file-write* network-outbound (subpath (param \"W%d\")))\n", i)
	}
	cmd := c.command(append(append(words, "-p", profile), program...)...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return cmd, cmd.Start()
}

func adoptOrphans() error {
	_, _ = syscall.Setsid() // It fails only for a process that leads its group already.
	return nil
}

func endDescendants(cmd *exec.Cmd) { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) } // Mostly none is left.
