package sandbox

import (
	"cmp"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// publish makes one small package for each tool, laid out as its registry would serve it. $1 is that registry's address.
const publish = `
mkdir -p src/example.test/dep@v1.0.0 go/example.test/dep/@v src/package npm src/dep-1.0.0/src cargo/3/d src/py/dep-1.0.dist-info pip/dep; cd src
echo 'module example.test/dep' | tee example.test/dep@v1.0.0/go.mod > ../go/example.test/dep/@v/v1.0.0.mod
echo '{"Version":"v1.0.0"}' > ../go/example.test/dep/@v/v1.0.0.info
echo 'package dep; const N = 2' > example.test/dep@v1.0.0/dep.go
zip() { python -c 'import sys, zipfile; z = zipfile.ZipFile(sys.argv[1], "w"); [z.write(f) for f in sys.argv[2:]]; z.close()' "$@"; }
zip ../go/example.test/dep/@v/v1.0.0.zip example.test/*/*

echo '{"name":"dep","version":"1.0.0"}' > package/package.json; echo 'exports.n = 2' > package/index.js; tar czf ../npm/dep.tgz package
echo '{"name":"dep","dist-tags":{"latest":"1.0.0"},"versions":{"1.0.0":{"name":"dep","version":"1.0.0",
	"dist":{"tarball":"'$1'/npm/dep.tgz","shasum":"'$(sha1sum < ../npm/dep.tgz | cut -c-40)'"}}}}' > ../npm/dep

printf '[package]\nname="dep"\nversion="1.0.0"\n' > dep-1.0.0/Cargo.toml; echo 'pub const N: u8 = 2;' > dep-1.0.0/src/lib.rs; tar czf ../cargo/dep.crate dep-1.0.0
echo '{"dl":"'$1'/cargo/{crate}.crate"}' > ../cargo/config.json
echo '{"name":"dep","vers":"1.0.0","deps":[],"features":{},"cksum":"'$(sha256sum < ../cargo/dep.crate | cut -c-64)'"}' > ../cargo/3/d/dep

cd py; echo 'N = 2' > dep.py; : > dep-1.0.dist-info/RECORD
printf 'Metadata-Version: 2.1\nName: dep\nVersion: 1.0\n' > dep-1.0.dist-info/METADATA
printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n' > dep-1.0.dist-info/WHEEL
zip ../../pip/dep/dep-1.0-py3-none-any.whl dep.py dep-1.0.dist-info/*`

var nodeProject = map[string]string{
	"package.json": `{"name":"p","version":"1.0.0","dependencies":{"dep":"1.0.0"},"scripts":{"test":"node --test"}}`,
	"a.test.js":    `require("node:test")("n", () => require("node:assert").equal(require("dep").n, 2))`,
}

var builds = map[string]struct {
	files map[string]string
	// download is the package, which only the first task should fetch.
	line, download string
}{
	"go": {
		map[string]string{
			"go.mod":    "module p\ngo 1.22\nrequire example.test/dep v1.0.0\n",
			"a_test.go": `package p; import ("testing"; "example.test/dep"); func TestN(t *testing.T) { if t.TempDir(); dep.N != 2 { t.Fail() } }`,
		},
		"go mod tidy; go test ./...",
		".zip",
	},
	"npm":  {nodeProject, "npm install --no-audit --no-fund --no-update-notifier; npm test", ".tgz"},
	"pnpm": {nodeProject, "pnpm install --config.update-notifier=false; pnpm test", ".tgz"},
	"pytest": {
		map[string]string{"test_a.py": "import dep\ndef test_n(tmp_path): assert dep.N == 2\n"},
		"python -m venv --without-pip --system-site-packages .venv; .venv/bin/python -m pip install --disable-pip-version-check dep; .venv/bin/python -m pytest",
		".whl",
	},
	"cargo": {map[string]string{
		"Cargo.toml": "[package]\nname=\"p\"\nversion=\"1.0.0\"\nedition=\"2021\"\n[dependencies]\ndep=\"1\"\n",
		"src/lib.rs": "#[test] fn n() { assert_eq!(dep::N, 2) }",
	}, "cargo test --lib", ".crate"},
	"make": {map[string]string{"Makefile": "test: a\n\t./a\n", "a.c": "int main(void) { return 0; }"}, "make", ""},
}

// The user's mirrors are behind a certificate authority of their own, as a company's are.
func TestProjectsInstallBuildTestAndCommit(t *testing.T) {
	m := machine{TB: t, root: t.TempDir()}
	var fetched downloads
	mirror := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fetched.note(r.URL.Path)
		w.Header().Set("Cache-Control", "max-age=3600")
		http.ServeFile(w, r, m.path("mirror"+r.URL.Path))
	}))
	defer mirror.Close()
	m.write(map[string]string{
		"mirror/publish": publish,
		"home/ca.pem": string(
			pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: mirror.Certificate().Raw}),
		),
		"home/.npmrc":         "registry=" + mirror.URL + "/npm/\n",
		"home/.config/go/env": "GOPROXY=" + mirror.URL + "/go\nGOSUMDB=off\n",
		"home/.config/pip/pip.conf": "[global]\nindex-url = " + mirror.URL + "/pip/\ncert = " + m.path(
			"home/ca.pem",
		) + "\n",
		"home/.cargo/config.toml": "[source.crates-io]\nreplace-with = \"our\"\n[source.our]\nregistry = \"sparse+" + mirror.URL + "/cargo/\"\n" +
			"[http]\ncainfo = \"" + m.path(
			"home/ca.pem",
		) + "\"\n",
	})
	publisher := exec.Command("sh", "-e", "publish", mirror.URL)
	publisher.Dir = m.path("mirror")
	if out, err := publisher.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	path, rustup := os.Getenv("PATH"), cmp.Or(os.Getenv("RUSTUP_HOME"), filepath.Join(os.Getenv("HOME"), ".rustup"))
	for _, entry := range os.Environ() { // None of this machine's own mirrors may be used.
		if name, _, _ := strings.Cut(entry, "="); name != "TMPDIR" && name != "GORACE" {
			t.Setenv(name, "")
			must(t, os.Unsetenv(name))
		}
	}
	for name, value := range map[string]string{
		"HOME": m.path("home"), "RUSTUP_HOME": rustup, "SSL_CERT_FILE": m.path("home/ca.pem"), "NODE_EXTRA_CA_CERTS": m.path("home/ca.pem"), "AWS_EC2_METADATA_DISABLED": "true",
	} {
		t.Setenv(name, value)
	}
	for name, build := range builds {
		t.Run(name, func(t *testing.T) {
			for i, with := range mechanisms { // The second task finds the first one's cache.
				folder := filepath.Join("home/state", name, with.Name)
				for file, text := range build.files {
					m.write(map[string]string{filepath.Join(folder, file): text})
				}
				task := machine{
					TB:   t,
					root: m.root,
				}.open(
					with,
					Scope{Folder: m.path(folder), Cache: m.path("home/state/cache-" + name), Path: path},
				)
				before := fetched.count(build.download)
				task.passes(
					"git init -q; " + build.line + "; git add -A; git -c user.name=Worker -c user.email=worker@localhost commit -qm Work",
				)
				if got := fetched.count(build.download) - before; build.download != "" && got != 1-i {
					t.Errorf("task %d fetched the package %d times", i+1, got)
				}
			}
		})
	}
}

type downloads struct {
	sync.Mutex
	paths []string
}

func (d *downloads) note(path string) {
	d.Lock()
	defer d.Unlock()
	d.paths = append(d.paths, path+" ")
}

func (d *downloads) count(ending string) int {
	d.Lock()
	defer d.Unlock()
	return strings.Count(strings.Join(d.paths, ""), ending+" ")
}
