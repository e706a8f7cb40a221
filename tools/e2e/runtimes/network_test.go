package runtimes

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"sync/atomic"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/tools/e2e/suite"
	"github.com/clawcrew/clawcrew/tools/internal/standin"
)

// The gateway's own proxy is a closed port of loopback, so no name is resolved even if a refusal should fail.
func reachesOnlyItsOwnServers(j *job) {
	var reached atomic.Int64
	outside := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Add(1) }))
	defer outside.Close()
	// The worker's own server takes a port that is in use outside.
	inUse := httptest.NewServer(http.NotFoundHandler())
	defer inUse.Close()
	ownPort := inUse.Listener.Addr().(*net.TCPAddr).Port
	tries := func(who string) []standin.Reply {
		const get = `perl -MHTTP::Tiny -e 'print HTTP::Tiny->new->get($_)->{content} for @ARGV' `
		return []standin.Reply{
			j.shell(get + outside.URL + " http://command." + who + ".test/"),
			j.fetch("https://fetch." + who + ".test/page"),
		}
	}
	serve := fmt.Sprintf(`perl -MIO::Socket::INET -e '
		$s = IO::Socket::INET->new(LocalAddr => "127.0.0.1:%d", Listen => 1) or die; print {$s->accept} "served"'`, ownPort)
	ask := fmt.Sprintf(`perl -MIO::Socket::INET -e '
		sleep 1 until $s = IO::Socket::INET->new("127.0.0.1:%d"); print <$s>' > answer.txt`, ownPort)
	child := "reach-for-" + j.id
	j.script(child, tries("child")...)
	steps := append(tries("worker"), j.spawn(child))
	if j.background == nil {
		steps = append(steps, j.shell(serve+" &"), j.shell(ask))
	} else {
		steps = append(steps, j.background(serve), j.shell(ask))
	}
	j.script(j.delegated(), steps...)
	j.create()

	fetched := "The network is closed to `fetch."
	noted := regexp.MustCompile("Was refused: (`\\S+ ){3}and 1 more\\n")
	if j.name == "codex" { // In a sandbox, the host gives it no tool to fetch with.
		fetched = "unsupported call"
		noted = regexp.MustCompile("Was refused: `command\\S+ `command\\S+\\n")
	}
	for who, marker := range map[string]string{"worker": j.delegated(), "child": child} {
		results := j.results(marker, 2)
		suite.Holds(j, results[0], "Connection refused", "The network is closed to", "command."+who+".test")
		suite.Holds(j, results[1], fetched)
	}
	j.until("its own server to answer", func(t task.Report) bool {
		answer, _ := os.ReadFile(filepath.Join(t.Folder, "answer.txt"))
		return string(answer) == "served"
	})
	j.until("all the refusals to be noted", func(task.Report) bool {
		return noted.Match(j.cli("task", "get", "--task-id", j.id))
	})
	if reached.Load() > 0 {
		j.Error("it has reached a server of this machine")
	}
}
