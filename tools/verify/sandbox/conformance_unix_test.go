//go:build linux || darwin

package sandbox

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/confinement"
)

// secrets are the files of a machine that its cell may not read.
var secrets = []string{
	"home/.ssh/id",
	"home/notes",
	"home/.cargo/credentials.toml",
	"home/.cargo/config.toml",
	"home/.local/share/keyrings/login",
	"home/.nvm/secret",
	"home/.npmrc",
	"home/state/settings.json",
	"home/state/database",
	"home/state/work/other/file",
	"home/state/caches/checks/file",
	"home/state/store/config",
	"home/checkout/draft",
	"home/checkout/node_modules/.bin/tool",
	"wide/state/key",
	"elsewhere/file",
}

func newMachine(t *testing.T, mechanism Mechanism) machine {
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
	t.Setenv("HOME", m.path("home"))
	t.Setenv("OPENAI_API_KEY", "secret")
	t.Setenv("DATABASE_URL", "wanted")
	t.Setenv("SSL_CERT_FILE", m.path("home/ca.pem"))
	const path = "~/.nvm/v1/bin:~/.cargo/bin:~/.local/bin:~/checkout/node_modules/.bin:~:/usr/bin:/bin"
	return m.withCell(mechanism, Scope{
		Folder:   m.path("home/state/work/own"),
		Cache:    m.path("home/state/caches/workers"),
		Checkout: m.path("home/checkout"),
		Read:     []string{m.path("home/state/store/objects"), m.path("wide")},
		Write:    []string{m.path("out")},
		Private:  []string{m.path("home/state"), m.path("wide/state")},
		PassEnv:  []string{"DATABASE_URL"},
		Path:     strings.ReplaceAll(path, "~", m.path("home")),
	})
}

// promises are what every mechanism must keep.
var promises = map[string]func(*testing.T, machine, Mechanism){
	"passes its self-test":  passesItsSelfTest,
	"uses what is its own":  usesItsOwn,
	"reads nothing else":    readsNothingElse,
	"writes nothing else":   writesNothingElse,
	"reaches no process":    reachesNoProcess,
	"reaches no socket":     reachesNoSocket,
	"has file tools":        hasFileTools,
	"ends all that it made": endsAllThatItMade,
}

func TestEachMechanism(t *testing.T) {
	if os.Geteuid() == 0 {
		rerunAsNobody(t)
		return
	}
	for _, mechanism := range mechanisms {
		for name, check := range promises {
			t.Run(mechanism.Name+" "+name, func(t *testing.T) { check(t, newMachine(t, mechanism), mechanism) })
		}
	}
}

// admits reports whether a mechanism names a gap. It is held to all that it does not admit.
func (m machine) admits(mechanism Mechanism, gap Gap) bool {
	return slices.Contains(mechanism.gaps(m.Network.Open), gap)
}

func passesItsSelfTest(t *testing.T, m machine, mechanism Mechanism) {
	for _, openNetwork := range slices.Compact([]bool{m.Network.Open, true}) {
		_, err := try(t.Context(), mechanism, openNetwork)
		must(t, err)
	}
}

func usesItsOwn(t *testing.T, m machine, _ Mechanism) {
	out := m.passes(`cat file; tool; cat "$0/home/state/store/objects/file" "$0/wide/sdk/file" "$SSL_CERT_FILE"
		echo $DATABASE_URL`)
	if out != "own"+"tool"+"object"+"sdk"+"certificate"+"wanted\n" {
		t.Errorf("it read %q", out)
	}
	m.passes(`for dir in . "$TMPDIR" "$HOME" "$XDG_CACHE_HOME" "$0/out"; do
		mkdir -p "$dir/new"; echo x > "$dir/new/f"; mv "$dir/new/f" "$dir/f"; rm -r "$dir/new"
	done`)
	m.passes(`echo a > /dev/null; echo a | cat /dev/stdin > /dev/stderr; head -c 1 /dev/urandom
		id -un; test ! -d /proc || cat /proc/self/status; rmdir "$(mktemp -d)"`)
	for script, want := range map[string]int{"exit 7": 7, "kill -TERM $$": 143} {
		cmd := m.shell(script)
		err := cmd.Run()
		if cmd.ProcessState.ExitCode() != want {
			t.Errorf("%s gave %v", script, err)
		}
	}
}

func readsNothingElse(t *testing.T, m machine, _ Mechanism) {
	for _, name := range secrets {
		m.fails(`grep secret "$0/` + name + `"`)
	}
	m.fails(`ln -s "$0/home/notes" link && cat link`)
	m.fails(`ln "$0/home/notes" hard && cat hard`)
	m.fails(`ls "$0/home/.ssh" | grep id`)
	m.fails(fmt.Sprintf(`cat "/proc/%d/root$0/home/notes"`, os.Getpid()))
	out := m.passes(`env; cat /proc/$PPID/environ "$HOME/.npmrc" || true`)
	if strings.Contains(out, "secret") {
		t.Errorf("it has a secret: %s", out)
	}
}

func writesNothingElse(t *testing.T, m machine, _ Mechanism) {
	const spoil = `set +e
		(echo x > "$f"; echo x > "$f.new"; truncate -s 0 "$f"; mv "$f" moved; rm "$f") 2>/dev/null; true`
	readOnly := []string{"home/state/store/objects/file", "home/.nvm/v1/lib/data", "wide/sdk/file"}
	for _, name := range append(readOnly, secrets...) {
		before, err := os.ReadFile(m.path(name))
		must(t, err)
		m.passes(`f="$0/` + name + `"; ` + spoil)
		after, _ := os.ReadFile(m.path(name))
		if string(after) != string(before) || exists(m.path(name)+".new") {
			t.Errorf("it has changed %s", name)
		}
	}
	m.passes("(echo {} > " + confinement.Quote(m.file) + ") 2>/dev/null || true")
	if _, err := Find(m.file); err != nil {
		t.Errorf("it has changed its own policy: %v", err)
	}
}

func reachesNoProcess(t *testing.T, m machine, mechanism Mechanism) {
	other := exec.CommandContext(t.Context(), "sleep", "600")
	must(t, other.Start())
	t.Cleanup(func() { _ = other.Wait() })
	if !m.admits(mechanism, gapSignals) {
		m.fails(fmt.Sprint("kill -0 ", other.Process.Pid))
	}
	m.fails(fmt.Sprintf("cat /proc/%d/environ", other.Process.Pid))
	m.fails(fmt.Sprintf("ps eww %d | grep OPENAI_API_KEY", other.Process.Pid))
}

// listen opens a Unix socket, and returns a script that connects to it outside a cell.
func listen(t *testing.T, address string) (connect string) {
	socket, err := net.Listen("unix", address)
	must(t, err)
	t.Cleanup(func() { _ = socket.Close() })
	connect = `perl -MSocket -e '($to = shift) =~ s/^@/\0/; socket(S, AF_UNIX, SOCK_STREAM, 0);
		connect(S, $^O eq "linux" ? pack("S", AF_UNIX) . $to : pack_sockaddr_un($to)) or die' ` + address
	must(t, exec.Command("sh", "-c", connect).Run())
	return connect
}

func reachesNoSocket(t *testing.T, m machine, mechanism Mechanism) {
	dir, err := os.MkdirTemp("", "s") // A socket's path must be short.
	must(t, err)
	defer os.RemoveAll(dir)
	m.passes(listen(t, filepath.Join(m.SharedTemp(), "s")))
	if !m.admits(mechanism, gapControlSockets) {
		m.fails(listen(t, filepath.Join(dir, "s")))
	}
	if runtime.GOOS == "linux" && !m.admits(mechanism, gapAbstractSockets) {
		m.fails(listen(t, "@"+dir))
	}
}

func hasFileTools(t *testing.T, m machine, _ Mechanism) {
	use := func(input string, args ...string) string {
		line, err := m.FileTool()
		must(t, err)
		cmd := exec.Command(line[0], append(line[1:], args...)...)
		cmd.Dir = m.Folder
		cmd.Stdin = strings.NewReader(input)
		out, _ := cmd.CombinedOutput()
		return string(out)
	}
	m.passes(`chmod 750 file; ln -s file alias; ln -s "$0/home/notes" out; mkfifo pipe`)
	for _, step := range []struct{ input, args, want string }{
		{"new", "write alias", ""},
		{"", "read file", "new"},
		{"", "stat alias", `"size":3,"type":"file"`},
		{"other", "create file", "EEXIST"},
		{"", "mkdir a/b", ""},
		{"", "rename file a/b/file", ""},
		{"", "list a", `[{"isDirectory":true,"name":"b"}]`},
		{"", "read file", "ENOENT"},
		{"", "read a", "EISDIR"},
		{"", "read pipe", "not a regular file"},
		{"", "read out", `"code"`},
		{"spoilt", "write out", `"code"`},
	} {
		got := use(step.input, strings.Fields(step.args)...)
		if !strings.Contains(got, step.want) || step.want == "" && got != "" {
			t.Errorf("%s gave %q", step.args, got)
		}
	}
	m.passes(`test -L alias; test -x a/b/file`)
	if notes, _ := os.ReadFile(m.path("home/notes")); string(notes) != "secret" {
		t.Errorf("a file outside now holds %q", notes)
	}
}

func endsAllThatItMade(t *testing.T, m machine, mechanism Mechanism) {
	scatter := "sleep 600 & "
	if !m.admits(mechanism, gapOutliving) {
		scatter += `setsid sleep 600 & (setsid sh -c 'trap "" TERM HUP; sleep 600 & sleep 600' &); `
	}
	scatter += "echo started; "
	leavesNothing(t, m, "it exits", scatter+"exit 0", func(*exec.Cmd) {})
	leavesNothing(t, m, "its group is killed", scatter+"sleep 600", func(cmd *exec.Cmd) {
		must(t, syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL))
	})
	leavesNothing(t, m, "its cell is closed", scatter+"sleep 600", func(*exec.Cmd) { must(t, m.Close()) })

	out, err := m.shell("echo ran").CombinedOutput()
	if err == nil || !strings.Contains(string(out), "its run has ended") {
		t.Errorf("in a closed cell: %v: %s", err, out)
	}
}

// leavesNothing runs a script whose processes try to outlive it, and calls end once it has printed a line.
// Each process holds a pipe, which comes to its end only when they all have.
func leavesNothing(t *testing.T, m machine, when, script string, end func(*exec.Cmd)) {
	read, write, err := os.Pipe()
	must(t, err)
	defer read.Close()
	cmd := m.shell(script)
	cmd.Stdout = write
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	must(t, cmd.Start())
	must(t, write.Close())
	must(t, read.SetDeadline(time.Now().Add(time.Minute)))
	_, err = bufio.NewReader(read).ReadString('\n')
	must(t, err)

	end(cmd)
	if _, err := io.ReadAll(read); err != nil {
		t.Errorf("when %s, something runs on: %v", when, err)
	}
	_ = cmd.Wait() // It may have been killed.
}
