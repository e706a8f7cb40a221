//go:build unix

package pack

import (
	"bufio"
	"encoding/json"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/clawcrew/clawcrew/tools/internal/toolchain"
	"github.com/clawcrew/clawcrew/tools/internal/workspace"
)

var windows = Platform{OS: "windows", Arch: "amd64"}

// installed is spawn-agent from npm, in a node_modules folder. Its binary is a script that runs its first argument.
type installed struct {
	// plugin and binary are the folders of the two packages.
	plugin, binary string
}

// install packs the plugin for some platforms, and unpacks it with the binary of the first.
func install(t *testing.T, platforms ...Platform) installed {
	t.Helper()
	source, out, modules := t.TempDir(), t.TempDir(), filepath.Join(t.TempDir(), "node_modules")
	for _, err := range []error{
		Loader(source),
		copySources(must(workspace.Plugins("spawnagent"))[0], source),
		os.Mkdir(filepath.Join(source, "bin"), 0o755),
		os.WriteFile(filepath.Join(source, "bin", "spawn-agent"), []byte("#!/bin/sh\neval \"$1\"\n"), 0o644),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	unpack := func(each NPMPackage) string {
		dir := filepath.Join(modules, each.Name)
		const script = `mkdir -p "$0" && tar -xzf "$1" -C "$0" --strip-components=1`
		must(workspace.Output(exec.Command("sh", "-c", script, dir, filepath.Join(out, each.File()))))
		return dir
	}
	return installed{
		plugin: unpack(must(PluginPackage(source, platforms, out))),
		binary: unpack(must(PlatformPackage(source, platforms[0], out))),
	}
}

// command runs the package's bin, as npx does.
func (i installed) command(t *testing.T, args ...string) *exec.Cmd {
	command := exec.CommandContext(t.Context(), filepath.Join(i.plugin, "run.js"), args...)
	command.Env = []string{toolchain.PathWith(must(toolchain.Node(t.Context()))), "HOME=" + t.TempDir()}
	return command
}

func TestPluginsPackageNamesEachPlatformAndHasNoBinary(t *testing.T) {
	i := install(t, windows, Platform{OS: "darwin", Arch: "arm64"})
	type fields struct {
		OS, CPU              []string
		Scripts              map[string]string
		OptionalDependencies map[string]string
		OpenClaw             struct {
			Install struct{ RequiredPlatformPackages []string }
		}
	}
	read := func(dir string) (found fields) {
		if err := json.Unmarshal(must(os.ReadFile(filepath.Join(dir, "package.json"))), &found); err != nil {
			t.Fatal(err)
		}
		return found
	}
	const mac, win = "@clawcrew/spawn-agent-darwin-arm64", "@clawcrew/spawn-agent-win32-x64"
	version := must(ReadNPMPackage(i.plugin)).Version
	want := fields{Scripts: map[string]string{}, OptionalDependencies: map[string]string{mac: version, win: version}}
	want.OpenClaw.Install.RequiredPlatformPackages = []string{mac, win}
	if diff := cmp.Diff(want, read(i.plugin)); diff != "" {
		t.Errorf("the plugin's package: %s", diff)
	}
	if diff := cmp.Diff(fields{OS: []string{"win32"}, CPU: []string{"x64"}}, read(i.binary)); diff != "" {
		t.Errorf("the platform's package: %s", diff)
	}
	if exists(filepath.Join(i.plugin, "bin")) {
		t.Error("the plugin's package has a binary")
	}
	files := slices.Sorted(maps.Keys(must(readFolder(i.binary))))
	if !slices.Contains(files, "subagents/reviewer.md") || slices.Contains(files, "index.js") {
		t.Errorf("the platform's package has %v", files)
	}
}

func TestBinPassesOnArgumentsStreamsAndTheStatus(t *testing.T) {
	command := install(t, Native).command(t, `cat; echo "$# $2" >&2; exit 2`, "two words", "")
	var stdout, stderr strings.Builder
	command.Stdin = strings.NewReader("\xff input")
	command.Stdout = &stdout
	command.Stderr = &stderr
	err := command.Run()
	if command.ProcessState.ExitCode() != 2 || stdout.String() != "\xff input" || stderr.String() != "3 two words\n" {
		t.Errorf("%v, with %q and %q", err, &stdout, &stderr)
	}
}

func TestBinPassesOnASignalAndWaitsForTheBinary(t *testing.T) {
	i := install(t, Native)
	for name, signal := range map[string]syscall.Signal{
		"HUP": syscall.SIGHUP, "INT": syscall.SIGINT, "QUIT": syscall.SIGQUIT, "TERM": syscall.SIGTERM,
	} {
		command := i.command(t, `trap 'kill $!; echo cleaned up; exit 3' `+name+`; sleep 60 & echo ready; wait`)
		stdout := bufio.NewReader(must(command.StdoutPipe()))
		if err := command.Start(); err != nil {
			t.Fatal(err)
		}
		must(stdout.ReadString('\n'))
		if err := command.Process.Signal(signal); err != nil {
			t.Fatal(err)
		}
		said := string(must(io.ReadAll(stdout)))
		if err := command.Wait(); command.ProcessState.ExitCode() != 3 || said != "cleaned up\n" {
			t.Errorf("after %s: %v, and it said %q", name, err, said)
		}
	}
}

func TestBinEndsByTheSignalThatEndedTheBinary(t *testing.T) {
	i := install(t, Native)
	for name, signal := range map[string]syscall.Signal{"TERM": syscall.SIGTERM, "KILL": syscall.SIGKILL} {
		command := i.command(t, "kill -"+name+" $$")
		err := command.Run()
		if command.ProcessState.Sys().(syscall.WaitStatus).Signal() != signal {
			t.Errorf("after %s: %v", name, err)
		}
	}
}

func TestBinSaysInOneLineWhyThereIsNoBinary(t *testing.T) {
	missing := install(t, Native)
	if err := os.RemoveAll(missing.binary); err != nil {
		t.Fatal(err)
	}
	for want, i := range map[string]installed{
		"which has the binary, is missing; run `openclaw plugins install npm:@clawcrew/spawn-agent": missing,
		"; @clawcrew/spawn-agent runs only on win32-x64":                                            install(t, windows),
	} {
		command := i.command(t, "true")
		out, err := command.CombinedOutput()
		said := string(out)
		if command.ProcessState.ExitCode() != 126 || strings.Count(said, "\n") != 1 || !strings.Contains(said, want) {
			t.Errorf("%v, and it said %q; want %q", err, said, want)
		}
	}
}
