package sandbox

import (
	"cmp"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

var nodeProject = map[string]string{
	"package.json": `{"name":"p","version":"1.0.0","dependencies":{"dep":"1.0.0"},"scripts":{"test":"node --test"}}`,
	"a.test.js":    `require("node:test")("n", () => require("node:assert").equal(require("dep").n, 2))`,
}

// builds are small projects, each of which installs the package dep and tests it.
var builds = map[string]struct {
	files  map[string]string
	script string
	// download ends the name of the package's file, which only the first cell should fetch.
	download string
}{
	"go": {
		files: map[string]string{
			"go.mod": "module p\ngo 1.22\nrequire example.test/dep v1.0.0\n",
			"a_test.go": `package p; import ("testing"; "example.test/dep")
				func TestN(t *testing.T) { t.TempDir(); if dep.N != 2 { t.Fail() } }`,
		},
		script:   "go mod tidy; go test ./...",
		download: ".zip",
	},
	"npm": {
		files:    nodeProject,
		script:   "npm install --no-audit --no-fund --no-update-notifier; npm test",
		download: ".tgz",
	},
	"pnpm": {files: nodeProject, script: "pnpm install --config.update-notifier=false; pnpm test", download: ".tgz"},
	"pytest": {
		files: map[string]string{"test_a.py": "import dep\ndef test_n(tmp_path): assert dep.N == 2\n"},
		script: `python -m venv --without-pip --system-site-packages .venv
			.venv/bin/python -m pip install --disable-pip-version-check dep
			.venv/bin/python -m pytest`,
		download: ".whl",
	},
	"cargo": {
		files: map[string]string{
			"Cargo.toml": "[package]\nname=\"p\"\nversion=\"1.0.0\"\nedition=\"2021\"\n[dependencies]\ndep=\"1\"\n",
			"src/lib.rs": "#[test] fn n() { assert_eq!(dep::N, 2) }",
		},
		script:   "cargo test --lib",
		download: ".crate",
	},
	"make": {
		files:  map[string]string{"Makefile": "test: a\n\t./a\n", "a.c": "int main(void) { return 0; }"},
		script: "make",
	},
}

// mirrorSettings are the user's own. In them, URL is the mirror and CA is its certificate's file.
var mirrorSettings = map[string]string{
	"home/.npmrc":               "registry=URL/npm/\n",
	"home/.config/go/env":       "GOPROXY=URL/go\nGOSUMDB=off\n",
	"home/.config/pip/pip.conf": "[global]\nindex-url = URL/pip/\ncert = CA\n",
	"home/.cargo/config.toml": `[source.crates-io]
replace-with = "our"
[source.our]
registry = "sparse+URL/cargo/"
[http]
cainfo = "CA"
`,
}

func TestProjectsInstallBuildTestAndCommit(t *testing.T) {
	const commit = "git add -A; git -c user.name=Worker -c user.email=worker@localhost commit -qm Work"
	user := machine{TB: t, root: t.TempDir()}
	mirror := startMirror(t, user)
	path := os.Getenv("PATH")
	becomeUser(t, user)
	t.Setenv("https_proxy", startUsersProxy(t, mirrorHost+":443", mirror.address))
	for name, build := range builds {
		t.Run(name, func(t *testing.T) {
			wantDownloads := 1
			for _, mechanism := range mechanisms {
				m := machine{TB: t, root: user.root}
				folder := filepath.Join("home/state", name, mechanism.Name)
				for file, content := range build.files {
					m.write(map[string]string{filepath.Join(folder, file): content})
				}
				scope := Scope{Folder: m.path(folder), Cache: m.path("home/state/cache-" + name), Path: path}
				before := mirror.downloads(build.download)
				m.withCell(mechanism, scope).passes("git init -q; " + build.script + "; " + commit)
				got := mirror.downloads(build.download) - before
				if build.download != "" && got != wantDownloads {
					t.Errorf("under %s, it fetched the package %d times", mechanism.Name, got)
				}
				wantDownloads = 0 // The next cell finds this one's cache.
			}
		})
	}
}

// becomeUser gives this process the made-up user's environment, so that none of this machine's mirrors is used.
func becomeUser(t *testing.T, user machine) {
	rustup := cmp.Or(os.Getenv("RUSTUP_HOME"), filepath.Join(os.Getenv("HOME"), ".rustup"))
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if name != "TMPDIR" && name != "GORACE" {
			t.Setenv(name, "") // So it is restored afterwards.
			must(t, os.Unsetenv(name))
		}
	}
	t.Setenv("HOME", user.path("home"))
	t.Setenv("RUSTUP_HOME", rustup)
	t.Setenv("SSL_CERT_FILE", user.path("home/ca.pem"))
	t.Setenv("NODE_EXTRA_CA_CERTS", user.path("home/ca.pem"))
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
}

// mirror serves a folder of packages, and notes each request.
type mirror struct {
	folder    string
	address   string
	mutex     sync.Mutex
	requested []string
}

// mirrorHost is a name that only the user's proxy knows. So each download goes through our proxy, and then theirs.
const mirrorHost = "mirror.test"

// startMirror serves the packages behind a certificate authority of their own, as a company does,
// and points the user's settings there.
func startMirror(t *testing.T, user machine) *mirror {
	m := &mirror{folder: t.TempDir()}
	server := httptest.NewUnstartedServer(m)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{selfSigned(t, mirrorHost)}}
	server.StartTLS()
	t.Cleanup(server.Close)
	m.address = server.Listener.Addr().String()
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	user.write(map[string]string{"home/ca.pem": string(certificate)})
	fill := strings.NewReplacer("URL", "https://"+mirrorHost, "CA", user.path("home/ca.pem"))
	for name, content := range mirrorSettings {
		user.write(map[string]string{name: fill.Replace(content)})
	}

	script, err := filepath.Abs("testdata/publish.sh")
	must(t, err)
	publish := exec.Command("sh", "-e", script, "https://"+mirrorHost)
	publish.Dir = m.folder
	if out, err := publish.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return m
}

func selfSigned(t *testing.T, host string) tls.Certificate {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: host},
		DNSNames:              []string{host},
		NotAfter:              time.Now().Add(time.Hour),
		IsCA:                  true,
		BasicConstraintsValid: true,
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	must(t, err)
	return tls.Certificate{Certificate: [][]byte{signed}, PrivateKey: key}
}

func (m *mirror) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	m.mutex.Lock()
	m.requested = append(m.requested, r.URL.Path)
	m.mutex.Unlock()
	w.Header().Set("Cache-Control", "max-age=3600")
	http.ServeFile(w, r, filepath.Join(m.folder, r.URL.Path))
}

// downloads counts the requests for files with an ending.
func (m *mirror) downloads(ending string) int {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	count := 0
	for _, path := range m.requested {
		if strings.HasSuffix(path, ending) {
			count++
		}
	}
	return count
}
