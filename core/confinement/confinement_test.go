package confinement_test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/core/confinement"
)

type params = confinement.Params

// guard has a link in its folder that leads to the home folder.
func guard() *confinement.Guard {
	return &confinement.Guard{
		Policy:  confinement.Policy{Folder: "/work/a", Write: []string{"/work/a"}, Read: []string{"/usr"}},
		AgentID: "forge", Shell: []string{"launch", "-c"},
		Real: func(path string) (string, error) { return strings.Replace(path, "/work/a/link", "/home/me", 1), nil },
	}
}

func TestCallsThatAreRefused(t *testing.T) {
	for tool, calls := range map[string][]params{
		"read":           {{"path": "/home/me/key"}, {"path": "../b/x"}, {"path": "/work/ab"}, {"path": "link/key"}, {"path": "~/key"}, {"path": "ok", "file_path": "/home/me"}},
		"write":          {{"path": "/usr/x"}, {"filePath": "link/x"}},
		"edit":           {{"path": "/usr/x"}},
		"ls":             {{"path": "/"}},
		"apply_patch":    {{"input": "*** Add File: /usr/x\n+a"}, {"input": "*** Update File: a\r\n  *** Move to: ../b\r\n"}, {"input": "*** Delete File:link/key"}},
		"exec":           {{"command": "id", "elevated": true}, {"command": "id", "host": "node"}, {"command": "id", "node": "n"}, {"command": "id", "workdir": "/home/me"}},
		"sessions_spawn": {{"agentId": "main"}, {"runtime": "acp"}, {"cwd": "/home/me"}, {"visible": true}},
		"spawn_agent":    {{"cwd": "/"}},
		"cron":           {{}}, "browser": {{}}, "gateway": {{}}, "sessions_send": {{}}, "sessions_history": {{}}, "message": {{}}, "new_in_the_next_release": {{}},
	} {
		for _, call := range calls {
			if changes, err := guard().Call(tool, call); err == nil {
				t.Errorf("%s %v is allowed, as %v", tool, call, changes)
			}
		}
	}
}

func TestCallsThatAreMade(t *testing.T) {
	for _, c := range []struct {
		tool      string
		call, out params
	}{
		{"read", params{"path": "/usr/x"}, params{"path": "/usr/x"}},
		{"write", params{"path": "src/../b"}, params{"path": "/work/a/b"}},
		{"ls", params{}, params{"path": "/work/a"}},
		{"apply_patch", params{"input": "*** Add File: b\r\n+x"}, params{"input": "*** Add File: /work/a/b\n+x"}},
		{"exec", params{"command": "echo 'a'", "env": params{"LD_PRELOAD": "x"}}, params{
			"command": `'launch' '-c' 'export '\''LD_PRELOAD=x'\''` + "\n" + `echo '\''a'\'''`, "workdir": "/work/a", "env": params{}, "host": "gateway",
		}},
		{"sessions_spawn", params{"task": "t", "agentId": "forge", "runtime": "subagent"}, nil},
		{"fleetmind_task_ship", params{}, nil},
	} {
		if out, err := guard().Call(c.tool, c.call); err != nil || !reflect.DeepEqual(out, c.out) {
			t.Errorf("%s %v: %v, %v", c.tool, c.call, out, err)
		}
	}
}

func TestSandboxDoesNotOpenOtherTools(t *testing.T) {
	g := guard()
	g.Sandboxed = true
	out, err := g.Call("exec", params{"command": "id"})
	if err != nil || !reflect.DeepEqual(out, params{"host": "sandbox"}) {
		t.Errorf("exec: %v, %v", out, err)
	}
	for tool, call := range map[string]params{"exec": {"host": "gateway"}, "cron": {}} {
		if _, err := g.Call(tool, call); err == nil {
			t.Errorf("%s %v is allowed", tool, call)
		}
	}
}

func FuzzPatchNamesOnlyTheFolder(f *testing.F) {
	f.Add("*** Begin Patch\n*** Update File: a\n*** Move to: b\n@@\n-x\n+y\n*** End Patch")
	f.Add("\ufeff *** add file: ../b\r\n")
	f.Fuzz(func(t *testing.T, patch string) {
		out, err := guard().Call("apply_patch", params{"input": patch})
		if err != nil {
			return
		}
		for line := range strings.SplitSeq(out["input"].(string), "\n") {
			for _, header := range []string{"*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "} {
				path, names := strings.CutPrefix(strings.TrimSpace(line), header)
				if names && !confinement.Within(filepath.Clean(path), "/work/a") {
					t.Errorf("it names %q", path)
				}
			}
		}
	})
}

func TestOutermostCoversTheSameWithNoOverlap(t *testing.T) {
	random := rand.New(rand.NewPCG(22, 1))
	for range 500 {
		paths := make([]string, random.IntN(8))
		for i := range paths {
			for range 1 + random.IntN(3) {
				paths[i] += []string{"/a", "/a-b", "/ab"}[random.IntN(3)]
			}
		}
		outer := confinement.Outermost(paths)
		for _, path := range paths {
			elsewhere := func(o string) bool { return !confinement.Within(path, o) }
			holders := slices.DeleteFunc(slices.Clone(outer), elsewhere)
			if len(holders) != 1 {
				t.Fatalf("of %v, %s lies in %v", outer, path, holders)
			}
		}
	}
}

func TestEnvironmentHasSettingsAndNoKeys(t *testing.T) {
	passed := []string{
		"NODE_EXTRA_CA_CERTS=/ca",
		"npm_config_registry=r",
		"GOPROXY=g",
		"DATABASE_URL=d",
	}
	secret := []string{
		"OPENAI_API_KEY=k",
		"AWS_SECRET_ACCESS_KEY=k",
		"OPENCLAW_GATEWAY_TOKEN=k",
		"SSH_AUTH_SOCK=s",
		"NPM_CONFIG__AUTH=k",
		"DATABASE_URL_2=k",
	}
	own := []string{"HOME=/home/me", "GOCACHE=/home/me/go", "https_proxy=p"}
	for _, places := range []*confinement.Places{nil, {Home: "/t/home", Temp: "/t/tmp", Cache: "/c"}} {
		gateway := slices.Concat(passed, secret, own, []string{"PATH=/short"})
		env := confinement.Environment(gateway, "/long", []string{"DATABASE_URL"}, places)
		for _, entry := range slices.Concat(passed, secret, own, []string{"PATH=/short", "PATH=/long"}) {
			want := slices.Contains(passed, entry) || entry == "PATH=/long" ||
				places == nil && slices.Contains(own, entry)
			if slices.Contains(env, entry) != want {
				t.Errorf("with the places %v, %s is there: %v", places, entry, !want)
			}
		}
	}
}

func TestMirrorSettingsLeaveCredentialsOut(t *testing.T) {
	for name, c := range map[string]struct{ text, kept, certificates string }{
		".npmrc": {
			"\ufeffregistry=https://me:pass@mirror.example/\r\n//mirror.example/:_authToken=secret\r\n@our:registry = https://mirror.example/our\r\ncafile=/my ca.pem",
			"registry=https://mirror.example/\n@our:registry = https://mirror.example/our\ncafile=/my ca.pem\n", "[/my ca.pem]",
		},
		".cargo/config.toml": {"[registries.our]\ntoken = \"secret\"\n[http]\ncainfo = \"/ca.pem\"\n", "[registries.our]\n[http]\ncainfo = \"/ca.pem\"\n", "[/ca.pem]"},
		".config/go/env":     {"GOAUTH=secret\nGOPROXY=https://mirror.example\n", "GOPROXY=https://mirror.example\n", "[]"},
	} {
		kept, certificates := confinement.MirrorSettings(c.text, confinement.MirrorFiles[name])
		if kept != c.kept || fmt.Sprint(certificates) != c.certificates {
			t.Errorf("%s: %q, %q", name, kept, certificates)
		}
	}
}
