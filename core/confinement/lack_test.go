package confinement_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/core/confinement"
)

func failure(command, output string) confinement.Failure {
	files := strings.Fields(`/opt/sdk/lib.h /srv/out /home/me/.config/app.toml /usr/bin/make /snap/bin/go
		/home/me/calc/.venv/bin/pytest`)
	return confinement.Failure{
		Policy: confinement.Policy{
			Read:  []string{"/usr"},
			Write: []string{"/work", "/cell/home"},
			Env:   []string{"HOME=/cell/home", "PATH=/usr/bin:/snap/bin", "NO_COLOR=1"},
		},
		Command:       command,
		Output:        output,
		SharesDevices: true,
		OwnPorts:      true,
		Outside: confinement.Outside{
			Home:   "/home/me",
			Path:   "/home/me/calc/.venv/bin:/usr/bin",
			Exists: func(path string) bool { return slices.Contains(files, path) },
			IsSet:  func(name string) bool { return name == "DATABASE_URL" || name == "NO_COLOR" },
			Find: func(program, path string) string {
				for dir := range strings.SplitSeq(path, ":") {
					if slices.Contains(files, dir+"/"+program) {
						return dir + "/" + program
					}
				}
				return ""
			},
		},
	}
}

func TestAdviceFitsTheFailure(t *testing.T) {
	for output, want := range map[string]string{
		"/bin/sh: 1: uv: not found":                                   "`uv` is not on the commands' PATH",
		"bash: line 1: uv: command not found\r\n":                     "`uv` is not on the commands' PATH",
		"make: uv: No such file or directory":                         "`uv` is not on the commands' PATH",
		"sh: pytest: not found":                                       "is in `/home/me/calc/.venv/bin`",
		"cat: /opt/sdk/lib.h: No such file or directory":              "--read-path /opt/sdk/lib.h.",
		"touch: cannot touch '/srv/out/a': No such file":              "--write-path /srv/out.",
		"open /cell/home/.config/app.toml: no such file":              "without your `/home/me/.config/app.toml`",
		"KeyError: 'DATABASE_URL'":                                    "--pass-env DATABASE_URL.",
		"connect ECONNREFUSED 127.0.0.1:6379":                         "--local-port 6379.",
		`server at "localhost" (::1), port 5432 failed: refused`:      "--service 5432=COMMAND",
		"_multiprocessing.SemLock(\nPermissionError: [Errno 13]":      "yours stay closed",
		"OSError: out of pty devices":                                 "yours stay closed",
		"FAIL: TestSum: got 3, want 4 with NO_COLOR and MAX_SIZE":     "",
		"open /work/missing.txt: no such file; /nowhere/x: not exist": "",
		"compiled /opt/sdk/lib.h":                                     "",
	} {
		got := failure("make test", output).Advice()
		if !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%q gives %q", output, got)
		}
	}
	if got := failure("cd a && go test", "cannot join").Advice(); !strings.Contains(got, "`go` comes from Snap") {
		t.Errorf("for Snap, it gives %q", got)
	}
}

func FuzzAdviceStaysOnOneLine(f *testing.F) {
	f.Add("make $FOO", "sh: uv: not found\ncat: /opt/sdk/lib.h: denied")
	f.Fuzz(func(t *testing.T, command, output string) {
		if advice := failure(command, output).Advice(); strings.ContainsAny(advice, "\r\n\x1b<") {
			t.Errorf("it gives %q", advice)
		}
	})
}

func TestCellsHomeGetsNoSecretOfAToolchains(t *testing.T) {
	for name, c := range map[string]struct{ content, want string }{
		".config/mise/config.toml": {
			"\ufeff[tools]\r\nnode = '24'\r\n[env]\r\nA = 'hidden'\r\n[tools.python]\r\nversion = '3'\r\n",
			"[tools]\r\nnode = '24'\r\n[tools.python]\r\nversion = '3'\r\n",
		},
		confinement.MavenSettings: {
			"\ufeff" + `<?xml version="1.0" encoding="UTF-8"?><settings xmlns="http://maven.apache.org/SETTINGS/1.0.0">
				<servers><server><password>hidden</password></server></servers>
				<mirrors><mirror><id>a</id><url>https://me:hidden@m.corp/</url><mirrorOf>*</mirrorOf></mirror></mirrors>
			</settings>`,
			"<settings><mirrors><mirror><id>a</id><mirrorOf>*</mirrorOf><url>https://m.corp/</url></mirror></mirrors></settings>",
		},
	} {
		if got := confinement.HomeFiles[name](c.content); got != c.want {
			t.Errorf("%s gives %q", name, got)
		}
	}
}

func TestShimsAreToldWhereTheirInstallsAre(t *testing.T) {
	dirs := []string{"/h/.asdf/shims/", "/h/.pyenv/shims", "/h/.local/share/mise/shims", "/opt/asdf"}
	got := strings.Join(confinement.ManagerVariables(dirs, "/work"), " ")
	if got != "ASDF_DATA_DIR=/h/.asdf MISE_DATA_DIR=/h/.local/share/mise MISE_TRUSTED_CONFIG_PATHS=/work" {
		t.Errorf("got %s", got)
	}
}
