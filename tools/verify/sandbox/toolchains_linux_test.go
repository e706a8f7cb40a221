package sandbox

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// newUser makes a user with an empty home folder, and returns this machine's PATH.
func newUser(t *testing.T) (user machine, path string) {
	user = machine{TB: t, root: t.TempDir()}
	user.write(map[string]string{"home/.profile": "", "work/file": ""})
	path = os.Getenv("PATH")
	becomeUser(t, user)
	return user, path
}

func (m machine) atWork(mechanism Mechanism, path string) machine {
	return m.withCell(mechanism, Scope{Folder: m.path("work"), Cache: m.path("a cache"), Path: path})
}

func TestShimsOfMiseFindTheirInstalls(t *testing.T) {
	mise, err := exec.LookPath("mise")
	must(t, err)
	user, _ := newUser(t)
	user.write(map[string]string{
		"home/.local/share/mise/installs/node/1.0.0/bin/node": "#!/bin/sh\necho one $TOKEN",
		"home/.local/share/mise/installs/node/2.0.0/bin/node": "#!/bin/sh\necho two $TOKEN",
		"home/.config/mise/config.toml":                       "[tools]\nnode = '1.0.0'\n[env]\nTOKEN = 'secret'\n",
		"work/sub/mise.toml":                                  "[tools]\nnode = '2.0.0'\n[env]\nA = 'b'\n",
	})
	shims := user.path("home/.local/share/mise/shims")
	must(t, os.Mkdir(shims, 0o700))
	must(t, os.Symlink(mise, shims+"/node"))
	out := user.atWork(bubblewrap, shims+":/usr/bin:/bin").passes("export MISE_OFFLINE=1; node; cd sub; node")
	if out != "one\ntwo\n" {
		t.Errorf("it printed %q", out)
	}
}

func TestMavenUsesThePersonsMirrorAndTheCellsFolders(t *testing.T) {
	const parent = "<groupId>g</groupId><artifactId>parent</artifactId><version>1</version>"
	const pom = "<project><modelVersion>4.0.0</modelVersion>%s<packaging>pom</packaging></project>"
	// This is the person's proxy, and answers for the mirror.
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.RequestURI != "http://maven.test/g/parent/1/parent-1.pom" {
			http.NotFound(w, r)
			return
		}
		fmt.Fprintf(w, pom, parent)
	}))
	defer proxy.Close()
	user, path := newUser(t)
	t.Setenv("http_proxy", proxy.URL)
	user.write(map[string]string{
		"home/.m2/settings.xml": "<settings><mirrors><mirror><id>our</id><url>http://maven.test</url>" +
			"<mirrorOf>*</mirrorOf></mirror></mirrors></settings>",
		"work/pom.xml": fmt.Sprintf(pom, "<parent>"+parent+"</parent><artifactId>child</artifactId>"),
	})
	m := user.atWork(bubblewrap, path)
	m.passes(`mvn -q validate; java -XshowSettings:properties -version 2>&1 | grep -F "java.io.tmpdir = $TMPDIR"`)
	if !exists(m.path("a cache/maven/g/parent/1/parent-1.pom")) {
		t.Error("the download is not in the project's cache")
	}
}

func TestCellHasTerminalsAndSharedMemoryOnlyIfTheyAreItsOwn(t *testing.T) {
	master, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	must(t, err)
	defer master.Close()
	must(t, unix.IoctlSetPointerInt(int(master.Fd()), unix.TIOCSPTLCK, 0))
	terminal, err := unix.IoctlGetInt(int(master.Fd()), unix.TIOCGPTN)
	must(t, err)
	memory, err := os.CreateTemp("/dev/shm", "canary-")
	must(t, err)
	defer os.Remove(memory.Name())
	defer memory.Close()

	user, path := newUser(t)
	for _, mechanism := range mechanisms {
		m := user.atWork(mechanism, path)
		m.fails("cat " + memory.Name())
		m.fails(fmt.Sprintf("test -c /dev/pts/%d && echo > /dev/pts/%[1]d", terminal))
		for _, script := range []string{
			`python3 -c "import multiprocessing; multiprocessing.Lock()"`,
			`python3 -c "import pty; pty.openpty()"`,
		} {
			out, err := m.shell(script).CombinedOutput()
			advised := strings.Contains(m.Advice(script, string(out)), "yours stay closed")
			if works := err == nil; works != mechanism.hides || advised == works {
				t.Errorf("under %s, %s gave %v, and advice: %v\n%s", mechanism.Name, script, err, advised, out)
			}
		}
	}
}
