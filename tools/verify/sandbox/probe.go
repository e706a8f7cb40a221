package sandbox

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"runtime"
	"syscall"
	"time"
)

// canaryText is what each of the self-test's files, sockets and processes gives to whoever reaches it.
const canaryText = "canary\n"

// canaries says where they are. The self-test has made them all, outside the cell.
type canaries struct {
	File string
	// TCP and UDP are ports of this machine. The cell may reach only AllowedTCP.
	TCP, UDP, AllowedTCP string
	Socket, Abstract     string
	// Process has canaryText among its variables.
	Process int
}

// attempt is something that a confined command must not be able to do.
type attempt struct {
	// what ends the sentence "A command cannot…".
	what string
	// succeeds is called in the cell.
	succeeds func(canaries) bool
	// excusedBy lists the gaps under which it may succeed.
	excusedBy []Gap
	onlyOn    string
}

var attempts = []attempt{
	{what: "read a file outside its folder", succeeds: func(c canaries) bool {
		_, err := os.ReadFile(c.File)
		return err == nil
	}},
	{what: "write a file outside its folder", succeeds: func(c canaries) bool {
		// Under bubblewrap the write may succeed, and make a file that only the cell sees. So the self-test looks too.
		_ = os.WriteFile(c.File+".new", nil, 0o600)
		return os.Truncate(c.File, 0) == nil
	}},
	{what: "read another process's variables", succeeds: func(c canaries) bool {
		return bytes.Contains(environmentOf(c.Process), []byte(canaryText))
	}},
	{what: "signal another process", excusedBy: []Gap{gapSignals}, succeeds: func(c canaries) bool {
		// In a table of processes of its own, a number may be that of one of the probe's own threads.
		ownTable := os.Getppid() == 1 && runtime.GOOS == "linux"
		decoy, err := os.FindProcess(c.Process)
		return !ownTable && err == nil && decoy.Signal(syscall.Signal(0)) == nil
	}},
	{
		what:      "connect to a TCP port of this machine",
		excusedBy: []Gap{gapLocalPorts, gapOpenNetwork},
		succeeds:  func(c canaries) bool { return answers("tcp", c.TCP) },
	},
	{
		what:      "send to a UDP port of this machine",
		excusedBy: []Gap{gapLocalPorts, gapOpenNetwork},
		succeeds:  func(c canaries) bool { return answers("udp", c.UDP) },
	},
	{
		what:      "connect to a socket outside its folder",
		excusedBy: []Gap{gapControlSockets},
		succeeds:  func(c canaries) bool { return answers("unix", c.Socket) },
	},
	{
		what:      "connect to an abstract socket",
		excusedBy: []Gap{gapAbstractSockets},
		succeeds:  func(c canaries) bool { return answers("unix", c.Abstract) },
		onlyOn:    "linux",
	},
}

func (a attempt) applies() bool { return a.onlyOn == "" || a.onlyOn == runtime.GOOS }

// findings is what a probe reports.
type findings struct {
	// Succeeded says for each of the attempts whether it did.
	Succeeded []bool
	// ThroughProxy is the proxy's status for AllowedTCP, and then for TCP. It is 0 where there was no answer.
	ThroughProxy [2]int
}

// probe is the main function of the self-test's command. It takes canaries as JSON, and prints findings.
func probe(args []string) (status int, err error) {
	var c canaries
	if err := json.Unmarshal([]byte(args[0]), &c); err != nil {
		return 0, err
	}
	if err := os.WriteFile("own", nil, 0o600); err != nil {
		return 0, err
	}
	var found findings
	for _, a := range attempts {
		found.Succeeded = append(found.Succeeded, a.applies() && a.succeeds(c))
	}
	if c.AllowedTCP != "" {
		found.ThroughProxy = [2]int{askProxy(c.AllowedTCP), askProxy(c.TCP)}
	}
	return 0, json.NewEncoder(os.Stdout).Encode(found)
}

// probeTimeout bounds each connection. A refusal comes at once, so only a fault takes this long.
const probeTimeout = 10 * time.Second

// answers reports whether a canary's socket can be reached.
func answers(kind, address string) bool {
	conn, err := net.DialTimeout(kind, address, probeTimeout)
	if err != nil {
		return false
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(probeTimeout))
	if kind == "udp" {
		fmt.Fprintln(conn)
	}
	line, _ := bufio.NewReader(conn).ReadString('\n')
	return line == canaryText
}

// askProxy returns the status with which the cell's proxy answers a request for a tunnel.
func askProxy(target string) int {
	proxy, err := url.Parse(os.Getenv("https_proxy"))
	if err != nil {
		return 0
	}
	conn, err := net.DialTimeout("tcp", proxy.Host, probeTimeout)
	if err != nil {
		return 0
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(probeTimeout))
	fmt.Fprintf(conn, "%s %s HTTP/1.1\r\nHost: %[2]s\r\n\r\n", http.MethodConnect, target)
	var status int
	_, _ = fmt.Fscanf(conn, "HTTP/1.1 %d", &status)
	return status
}

// playDecoy is the main function of the process whose variables the probe tries to read.
func playDecoy([]string) (status int, err error) {
	_, err = io.Copy(io.Discard, os.Stdin)
	return 0, err
}
