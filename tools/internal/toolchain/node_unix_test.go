//go:build unix

package toolchain

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// programs returns a folder of shell scripts, by name.
func programs(t *testing.T, scripts map[string]string) string {
	dir := t.TempDir()
	for name, script := range scripts {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+script+"\n"), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// machine leaves the test with only these programs, and an empty cache.
func machine(t *testing.T, scripts map[string]string) (path string) {
	path, home := programs(t, scripts), t.TempDir()
	t.Setenv("PATH", path)
	t.Setenv("HOME", home)
	t.Setenv("XDG_CACHE_HOME", home)
	Progress = io.Discard
	return path
}

func TestNodeOnPathIsUsedWithoutMicromamba(t *testing.T) {
	for _, version := range []string{"v24.16.0", "v24.100.3"} {
		path := machine(t, map[string]string{"node": "echo " + version + ` "$0"`, "npm": ""})
		if dir, err := Node(t.Context()); dir != path || err != nil {
			t.Errorf("%s: got %q, %v", version, dir, err)
		}
	}
}

func TestShimLeadsToTheRealNode(t *testing.T) {
	installed := programs(t, map[string]string{"node": "", "npm": ""})
	machine(t, map[string]string{"node": "echo 'v24.16.0 " + installed + "/node'", "npm": ""})
	if dir, err := Node(t.Context()); dir != installed || err != nil {
		t.Errorf("got %q, %v", dir, err)
	}
}

func TestErrorSaysWhatIsWrongWithNodeAndBothWaysToGetIt(t *testing.T) {
	for problem, scripts := range map[string]map[string]string{
		"no node is on PATH": nil,
		"is v24.15.9":        {"node": `echo v24.15.9 "$0"`, "npm": ""},
		"is v22.20.0":        {"node": `echo v22.20.0 "$0"`, "npm": ""},
		"is v25.16.0":        {"node": `echo v25.16.0 "$0"`, "npm": ""},
		"has no npm":         {"node": `echo v24.16.0 "$0"`},
		"does not run":       {"node": "exit 1", "npm": ""},
	} {
		machine(t, scripts)
		_, err := Node(t.Context())
		for _, words := range []string{problem, "24.16 or later", "nodejs.org", "install micromamba"} {
			if err == nil || !strings.Contains(err.Error(), words) {
				t.Errorf("no %q in: %v", words, err)
			}
		}
	}
}

func TestNodeThatDoesNotFitIsFetched(t *testing.T) {
	// The fifth argument is the folder to fill.
	machine(t, map[string]string{"node": `echo v22.20.0 "$0"`, "npm": "", "micromamba": `/bin/mkdir -p "$5/bin"`})
	dir, err := Node(t.Context())
	if _, missing := os.Stat(dir); err != nil || missing != nil || !strings.HasPrefix(dir, os.Getenv("HOME")) {
		t.Errorf("got %q, %v, %v", dir, err, missing)
	}
}
