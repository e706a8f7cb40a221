package sandbox

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/confinement"
)

func TestMain(m *testing.M) {
	RunIfLauncher()
	os.Exit(m.Run())
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// reranAsNobody runs a test again as another user if this one is root, whom no permission stops.
func reranAsNobody(t *testing.T) bool {
	if os.Geteuid() != 0 {
		return false
	}
	dir, err := os.MkdirTemp("", "nobody-")
	must(t, err)
	defer os.RemoveAll(dir)
	self, err := os.ReadFile("/proc/self/exe")
	must(t, errors.Join(err, os.Chmod(dir, 0o777), os.WriteFile(filepath.Join(dir, "test"), self, 0o755)))
	again := exec.Command(filepath.Join(dir, "test"), "-test.v", "-test.run=^"+t.Name()+"$")
	again.Dir, again.Env = dir, []string{
		"PATH=/usr/bin:/bin",
		"TMPDIR=" + dir,
		"GORACE=atexit_sleep_ms=0",
		"AWS_EC2_METADATA_DISABLED=true",
	}
	again.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	if out, err := again.CombinedOutput(); err != nil || !strings.Contains(string(out), "--- PASS: "+t.Name()) {
		t.Fatalf("%v: %s", err, out)
	}
	return true
}

// machine is a made-up user's files, all in one temporary folder, and a cell among them.
type machine struct {
	testing.TB
	*Cell
	root string
}

func (m machine) path(name string) string { return filepath.Join(m.root, name) }

func (m machine) write(files map[string]string) {
	for name, text := range files {
		must(
			m,
			errors.Join(
				os.MkdirAll(filepath.Dir(m.path(name)), 0o700),
				os.WriteFile(m.path(name), []byte(text), 0o700),
			),
		)
	}
}

func (m machine) open(with Mechanism, s Scope) machine {
	var err error
	m.Cell, err = openWith(with, filepath.Join(m.TempDir(), "cell.json"), s)
	must(m, err)
	m.Cleanup(func() { must(m, m.Close()) })
	return m
}

func (m machine) shell(line string) *exec.Cmd {
	words, err := m.Command("/bin/sh", "-ec", line, m.root)
	must(m, err)
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Dir = m.Folder
	return cmd
}

// passes runs a line, in which $0 is the machine's folder.
func (m machine) passes(line string) string {
	m.Helper()
	out, err := m.shell(line).CombinedOutput()
	if err != nil {
		m.Errorf("%s: %v: %s", line, err, out)
	}
	return string(out)
}

func (m machine) fails(line string) {
	m.Helper()
	if out := m.passes(
		fmt.Sprintf("if (%s) >/dev/null 2>&1; then echo could; else echo could not; fi", line),
	); out != "could not\n" {
		m.Errorf("%s: it %s", line, out)
	}
}

var secrets = []string{
	"home/.ssh/id",
	"home/notes",
	"home/.cargo/credentials.toml",
	"home/.cargo/config.toml",
	"home/.local/share/keyrings/login",
	"home/.nvm/secret",
	"home/.npmrc",
	"home/state/openclaw.json",
	"home/state/ledger",
	"home/state/work/other/file",
	"home/state/caches/checks/file",
	"home/state/store/config",
	"home/checkout/draft",
	"home/checkout/node_modules/.bin/tool",
	"wide/state/key",
	"elsewhere/file",
}

func newMachine(t *testing.T, with Mechanism) machine {
	m := machine{TB: t, root: t.TempDir()}
	for _, name := range secrets {
		m.write(map[string]string{name: "secret"})
	}
	m.write(map[string]string{
		"home/state/work/own/file":      "own",
		"home/state/store/objects/file": "object",
		"wide/sdk/file":                 "sdk",
		"out/file":                      "",
		"home/ca.pem":                   "certificate",
		"home/.nvm/v1/bin/tool":         "#!/bin/sh\ncat \"$(dirname \"$0\")/../lib/data\"",
		"home/.nvm/v1/lib/data":         "tool",
		"home/.cargo/bin/cargo":         "",
		"home/.local/bin/other":         "",
	})
	for name, value := range map[string]string{"HOME": m.path("home"), "OPENAI_API_KEY": "secret", "DATABASE_URL": "wanted", "SSL_CERT_FILE": m.path("home/ca.pem")} {
		t.Setenv(name, value)
	}
	return m.open(with, Scope{
		Folder: m.path(
			"home/state/work/own",
		),
		Cache:    m.path("home/state/caches/workers"),
		Checkout: m.path("home/checkout"),
		Read:     []string{m.path("home/state/store/objects"), m.path("wide")},
		Write:    []string{m.path("out")},
		Private:  []string{m.path("home/state"), m.path("wide/state")},
		PassEnv:  []string{"DATABASE_URL"},
		Path: strings.ReplaceAll(
			"~/.nvm/v1/bin:~/.cargo/bin:~/.local/bin:~/checkout/node_modules/.bin:~:/usr/bin:/bin",
			"~",
			m.path("home"),
		),
	})
}

func TestEachMechanism(t *testing.T) {
	if reranAsNobody(t) {
		return
	}
	for _, with := range mechanisms {
		for name, test := range map[string]func(*testing.T, machine){
			"passes its self-test":  func(t *testing.T, _ machine) { must(t, selfTest(t.Context(), with)) },
			"uses what is its own":  usesItsOwn,
			"reads nothing else":    readsNothingElse,
			"writes nothing else":   writesNothingElse,
			"reaches no process":    func(t *testing.T, m machine) { reachesNoProcess(t, m, strings.Join(with.Gaps(), " ")) },
			"has the network":       hasTheNetwork,
			"ends all that it made": endsAllThatItMade,
		} {
			t.Run(with.Name+" "+name, func(t *testing.T) { test(t, newMachine(t, with)) })
		}
	}
}

func usesItsOwn(t *testing.T, m machine) {
	const want = "own tool object sdk certificate wanted\n"
	if out := m.passes(
		`echo $(cat file) $(tool) $(cat "$0/home/state/store/objects/file") $(cat "$0/wide/sdk/file") $(cat "$SSL_CERT_FILE") $DATABASE_URL`,
	); out != want {
		t.Errorf("it read %q", out)
	}
	m.passes(
		`for dir in . "$TMPDIR" "$HOME" "$XDG_CACHE_HOME" "$0/out"; do mkdir -p "$dir/new"; echo x > "$dir/new/f"; mv "$dir/new/f" "$dir/f"; rm -r "$dir/new"; done
		echo a > /dev/null; echo a | cat /dev/stdin > /dev/stderr; head -c 1 /dev/urandom; id -un; cat /proc/self/status`,
	)
	for line, want := range map[string]int{"exit 7": 7, "kill -TERM $$": 143} {
		if cmd := m.shell(line); cmd.Run() == nil || cmd.ProcessState.ExitCode() != want {
			t.Errorf("%s: the status is %v", line, cmd.ProcessState)
		}
	}
}

func readsNothingElse(t *testing.T, m machine) {
	for _, name := range secrets {
		m.fails(`grep secret "$0/` + name + `"`)
	}
	m.fails(`ln -s "$0/home/notes" link && cat link`)
	m.fails(`ln "$0/home/notes" hard && cat hard`)
	m.fails(`ls "$0/home/.ssh" | grep id`)
	m.fails(fmt.Sprintf(`cat "/proc/%d/root$0/home/notes"`, os.Getpid()))
	if out := m.passes(`env; cat /proc/$PPID/environ "$HOME/.npmrc" || true`); strings.Contains(out, "secret") {
		t.Errorf("it has a secret: %s", out)
	}
}

func writesNothingElse(t *testing.T, m machine) {
	for _, name := range append([]string{"home/state/store/objects/file", "home/.nvm/v1/lib/data", "wide/sdk/file"}, secrets...) {
		before, _ := os.ReadFile(m.path(name))
		m.passes(
			`f="$0/` + name + `"; set +e; (echo x > "$f"; echo x > "$f.new"; truncate -s 0 "$f"; mv "$f" moved; rm "$f") 2>/dev/null; true`,
		)
		if after, _ := os.ReadFile(
			m.path(name),
		); string(after) != string(before) ||
			len(realPaths(m.path(name)+".new")) > 0 {
			t.Errorf("it has changed %s", name)
		}
	}
	m.passes("(echo {} > " + confinement.Quote(m.file) + ") 2>/dev/null || true")
	if _, err := Find(m.file); err != nil {
		t.Errorf("it has changed its own policy: %v", err)
	}
}

// reachesNoProcess holds a mechanism to all that it does not own up to.
func reachesNoProcess(t *testing.T, m machine, gaps string) {
	other := exec.Command("sleep", "600")
	must(t, other.Start())
	defer func() { _, _ = other.Process.Kill(), other.Wait() }()
	if !strings.Contains(gaps, "signal") {
		m.fails(fmt.Sprint("kill -0 ", other.Process.Pid))
	}
	m.fails(fmt.Sprintf("cat /proc/%d/environ", other.Process.Pid))
	dir, err := os.MkdirTemp("", "s")
	must(t, err)
	defer os.RemoveAll(dir)
	const connect = `perl -MSocket -e '($to = shift) =~ s/^@/\0/; socket(S, AF_UNIX, SOCK_STREAM, 0); connect(S, pack("S", AF_UNIX) . $to) or die' `
	for address, gap := range map[string]string{filepath.Join(dir, "s"): "control sockets", "@" + dir: "abstract sockets", filepath.Join(m.Temp, "s"): ""} {
		socket, err := net.Listen("unix", address)
		must(t, err)
		if must(t, exec.Command("sh", "-c", connect+address).Run()); gap == "" {
			m.passes(connect + address)
		} else if !strings.Contains(gaps, gap) {
			m.fails(connect + address)
		}
		must(t, socket.Close())
	}
}

func hasTheNetwork(t *testing.T, m machine) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	m.passes(fmt.Sprintf(`perl -MIO::Socket::INET -e 'IO::Socket::INET->new("%s") or die'`, server.Listener.Addr()))
}

// endsAllThatItMade reads a pipe that each process holds. It comes to its end only when they all have.
func endsAllThatItMade(t *testing.T, m machine) {
	const leave = `sleep 600 & setsid sleep 600 & (setsid sh -c 'trap "" TERM HUP; sleep 600 & sleep 600' &); echo started; `
	for _, c := range []struct {
		name, then string
		end        func(*exec.Cmd) error
	}{
		{"it exits", "exit 0", func(*exec.Cmd) error { return nil }},
		{"its group is killed", "sleep 600", func(cmd *exec.Cmd) error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }},
		{"its cell is closed", "sleep 600", func(*exec.Cmd) error { return m.Close() }},
	} {
		read, write, err := os.Pipe()
		must(t, err)
		cmd := m.shell(leave + c.then)
		cmd.Stdout, cmd.SysProcAttr = write, &syscall.SysProcAttr{Setpgid: true}
		must(t, errors.Join(cmd.Start(), write.Close(), read.SetDeadline(time.Now().Add(time.Minute))))
		_, err = bufio.NewReader(read).ReadString('\n')
		must(t, errors.Join(err, c.end(cmd)))
		if _, err := io.ReadAll(read); err != nil {
			t.Errorf("when %s, something runs on: %v", c.name, err)
		}
		_, _ = read.Close(), cmd.Wait()
	}
	if out, err := m.shell("echo ran").
		CombinedOutput(); err == nil ||
		!strings.Contains(string(out), "its run has ended") {
		t.Errorf("in a closed cell: %v: %s", err, out)
	}
}

// leaky is known to the launcher only where the test asks for it. As a variable, it is ready before any init.
var leaky = func() Mechanism {
	m := Mechanism{Name: "leaky", start: func(c *Cell, program []string) (*exec.Cmd, error) {
		cmd := c.command(program...)
		return cmd, cmd.Start()
	}}
	if os.Getenv("LEAKY_MECHANISM") != "" {
		mechanisms = append(mechanisms, m)
	}
	return m
}()

func TestMechanismThatHoldsNothingIsNotChosen(t *testing.T) {
	t.Setenv("LEAKY_MECHANISM", "1")
	defer func(all []Mechanism) { mechanisms, chosen.mechanism = all, nil }(mechanisms)
	mechanisms, chosen.mechanism = []Mechanism{leaky}, nil
	if _, err := Choose(
		t.Context(),
	); err == nil ||
		!strings.Contains(err.Error(), "leaky: a command could read a file outside") {
		t.Errorf("alone, it gave %v", err)
	}
	mechanisms = []Mechanism{leaky, landlock}
	if m, err := Choose(t.Context()); m.Name != landlock.Name {
		t.Errorf("it chose %q: %v", m.Name, err)
	}
}
