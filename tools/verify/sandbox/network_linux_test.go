package sandbox

import (
	"bufio"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sys/unix"

	"github.com/clawcrew/clawcrew/core/confinement"
	"github.com/clawcrew/clawcrew/core/network"
	"github.com/clawcrew/clawcrew/core/runtimes"
)

const proxyPassword = "hunter2"

// startUsersProxy plays the person's own proxy, which wants a password and knows one host. It returns its address.
func startUsersProxy(t testing.TB, host, leadsTo string) string {
	credentials := "Basic " + base64.StdEncoding.EncodeToString([]byte("me:"+proxyPassword))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Host != host || r.Header.Get("Proxy-Authorization") != credentials {
			http.Error(w, "no", http.StatusProxyAuthRequired)
			return
		}
		target, err := net.Dial("tcp", leadsTo)
		if err != nil {
			return
		}
		defer target.Close()
		client, _, _ := http.NewResponseController(w).Hijack()
		fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() {
			defer client.Close()
			_, _ = io.Copy(client, target)
		}()
		_, _ = io.Copy(target, client)
	}))
	t.Cleanup(server.Close)
	return fmt.Sprintf("http://me:%s@%s", proxyPassword, server.Listener.Addr())
}

// outsideServer says canaryText to whoever connects.
func outsideServer(t *testing.T) (address string, port int) {
	address, err := streamCanary(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	target, err := network.ParseTarget(address, 0)
	must(t, err)
	return address, target.Port
}

// hear is a script that prints what a server says.
func hear(address string) string {
	return fmt.Sprintf(`perl -MIO::Socket::INET -e '$s = IO::Socket::INET->new("%s") or die; print <$s>'`, address)
}

// tunnel is a script that asks the proxy for a host, and prints all that comes back.
func tunnel(host string) string {
	return `perl -MIO::Socket::INET -e '$s = IO::Socket::INET->new(substr $ENV{https_proxy}, 7) or die;
		print $s "CONNECT $ARGV[0] HTTP/1.1\r\nHost: $ARGV[0]\r\n\r\n"; print <$s>' ` + host
}

func closedCell(t *testing.T, policy network.Policy) machine {
	m := machine{TB: t, root: t.TempDir()}
	return m.withCell(bubblewrap, Scope{Folder: m.root, Cache: m.root, Path: "/usr/bin:/bin", Network: policy})
}

var networkPromises = map[string]func(*testing.T){
	"reaches only the ports that are opened":   reachesOnlyOpenedPorts,
	"has servers of its own":                   hasServersOfItsOwn,
	"keeps a server for a runtime's own shell": keepsAServerForARuntimesOwnShell,
	"is told of a refusal":                     isToldOfARefusal,
	"never sees the proxy's password":          neverSeesThePassword,
	"gets a new keeper":                        getsANewKeeper,
}

func TestCellsNetwork(t *testing.T) {
	run := func(t *testing.T) {
		for name, check := range networkPromises {
			t.Run(name, func(t *testing.T) {
				t.Setenv("HOME", t.TempDir())
				t.Setenv("https_proxy", startUsersProxy(t, "", "")) // So no name is ever resolved.
				check(t)
			})
		}
	}
	run(t)
	if os.Geteuid() == 0 { // Root joins a network in another way.
		rerunAsNobody(t)
	}
}

func reachesOnlyOpenedPorts(t *testing.T) {
	closed, _ := outsideServer(t)
	opened, port := outsideServer(t)
	mirror, _ := outsideServer(t)
	t.Setenv("GOPROXY", "http://"+mirror+"/go,off")
	m := closedCell(t, network.Policy{LocalPorts: []int{port, 80}})
	if heard := m.passes(hear(opened) + ";" + hear(mirror)); heard != canaryText+canaryText {
		t.Errorf("it heard %q", heard)
	}
	m.fails(hear(closed))
	m.fails(tunnel(closed) + " | grep canary")
	if interfaces := m.passes(`grep -c '^[^I ]' /proc/net/route || true`); interfaces != "0\n" {
		t.Errorf("it has %s routes", interfaces)
	}
	closedCell(t, network.Policy{Open: true}).passes(hear(closed))
}

// serve starts a server in the background of a cell, which says some words on port 3000.
func (m machine) serve(words string) {
	const script = `perl -MIO::Socket::INET -e '$| = 1; $l = IO::Socket::INET->new(LocalPort => 3000, Listen => 5) or die;
		print "up\n"; while ($c = $l->accept) { print $c $ARGV[0]; close $c }' `
	cmd := m.shell(script + words)
	out, err := cmd.StdoutPipe()
	must(m, err)
	must(m, cmd.Start())
	m.Cleanup(func() {
		must(m, m.Close())
		_ = cmd.Wait()
	})
	_, err = bufio.NewReader(out).ReadString('\n')
	must(m, err)
}

func hasServersOfItsOwn(t *testing.T) {
	first, second := closedCell(t, network.Policy{}), closedCell(t, network.Policy{})
	first.serve("first")
	second.serve("second")
	heard := []string{first.passes(hear("localhost:3000")), second.passes(hear("127.0.0.1:3000"))}
	if diff := cmp.Diff([]string{"first", "second"}, heard); diff != "" {
		t.Error(diff)
	}
}

func keepsAServerForARuntimesOwnShell(t *testing.T) {
	const line = `perl -MIO::Socket::INET -e '$l = IO::Socket::INET->new(LocalPort => 3000, Listen => 5) or die;
		open F, ">up"; while ($c = $l->accept) { print $c "served"; close $c }' >/dev/null 2>&1 &
		until test -e up; do sleep 0.05; done; rm up; echo started; exit 3`
	for _, shell := range []string{"/bin/bash", "/bin/sh"} {
		m := closedCell(t, network.Policy{})
		guard := confinement.Guard{Runtime: runtimes.ClaudeCode}
		guard.Shell, _ = m.Command(shell, "-c")
		changes, err := guard.Call("exec", confinement.Params{"command": line})
		must(t, err)
		// As Claude Code does, this gives the command a file to print to.
		cmd := exec.Command(
			shell,
			"-c",
			`eval "$0" > printed 2>&1; echo $? >> printed; cat printed`,
			changes["command"].(string),
		)
		cmd.Dir = m.Folder
		out, err := cmd.CombinedOutput()
		if string(out) != "started\n3\n" || m.passes(hear("localhost:3000")) != "served" {
			t.Errorf("under %s: %v: %s", shell, err, out)
		}
	}
}

func isToldOfARefusal(t *testing.T) {
	server, _ := outsideServer(t)
	t.Setenv("https_proxy", startUsersProxy(t, "lent.test:443", server))
	m := closedCell(t, network.Policy{Lent: []string{"lent.test", "unused.test"}})
	m.passes(tunnel("lent.test:443") + " | grep canary")
	for range 2 {
		out, err := m.shell(tunnel("other.test:443") + " > /dev/null; exit 1").CombinedOutput()
		if err == nil || strings.TrimSpace(string(out)) != network.Refusal("other.test") {
			t.Errorf("%v: %s", err, out)
		}
	}
	got := [][]string{m.Borrowed(), m.TakeRefused(), m.Refused()}
	if diff := cmp.Diff([][]string{{"lent.test"}, {"other.test"}, nil}, got); diff != "" {
		t.Error(diff)
	}
}

func neverSeesThePassword(t *testing.T) {
	server, _ := outsideServer(t)
	proxy := startUsersProxy(t, "api.test:443", server)
	for _, open := range []bool{false, true} {
		t.Setenv("https_proxy", proxy)
		fromVariable := closedCell(t, network.Policy{Open: open, Hosts: []string{"api.test"}})
		t.Setenv("https_proxy", "")
		t.Setenv("HTTPS_PROXY", "")
		must(t, os.WriteFile(os.Getenv("HOME")+"/.npmrc", []byte("https-proxy="+proxy+"\r\n"), 0o600))
		fromFile := closedCell(t, network.Policy{Open: open, Hosts: []string{"api.test"}})
		for _, m := range []machine{fromVariable, fromFile} {
			m.passes(tunnel("api.test:443") + " | grep canary")
			m.fails(`{ env; cat /proc/*/environ /proc/*/cmdline "$HOME/.npmrc"; } | grep -a hunte[r]2`)
		}
	}
}

// keeperOf returns the process of the cell's keeper.
func (m machine) keeperOf() *os.Process {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: m.keeperSocket()})
	must(m, err)
	defer conn.Close()
	file, err := conn.File()
	must(m, err)
	defer file.Close()
	peer, err := unix.GetsockoptUcred(int(file.Fd()), unix.SOL_SOCKET, unix.SO_PEERCRED)
	must(m, err)
	keeper, err := os.FindProcess(int(peer.Pid))
	must(m, err)
	return keeper
}

// waitForEnd returns when a process that is not our child has ended.
func waitForEnd(t *testing.T, p *os.Process) {
	const script = `while grep -qs '^State:.[^Z]' /proc/$0/status; do sleep 0.05; done`
	must(t, exec.Command("timeout", "20", "sh", "-c", script, fmt.Sprint(p.Pid)).Run())
}

func getsANewKeeper(t *testing.T) {
	opened, port := outsideServer(t)
	m := closedCell(t, network.Policy{LocalPorts: []int{port}})
	m.passes("true")
	first := m.keeperOf()
	must(t, first.Kill())
	waitForEnd(t, first)
	m.passes(hear(opened) + " | grep canary")
	second := m.keeperOf()
	must(t, m.Close())
	waitForEnd(t, second)
}
