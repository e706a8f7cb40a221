package setup

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/tools/verify/sandbox"
)

// fetch is a command that passes only if the cell's proxy lets it get a host's page.
func fetch(host string) string {
	return fmt.Sprintf(`perl -MIO::Socket::INET -e '$s = IO::Socket::INET->new(substr $ENV{http_proxy}, 7);
		print $s "GET http://%s/ HTTP/1.0\r\n\r\n"; <$s> =~ / 200 / or exit 1'`, host)
}

func TestTrialAsksAboutRefusedHostsAndTriesAgain(t *testing.T) {
	// The person's own proxy answers for every host, so that no name is resolved.
	proxy := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer proxy.Close()
	t.Setenv("http_proxy", proxy.URL)
	a := newTeam(newRepository(t))
	a.Setup = []string{"test ! -e made && touch made && " + fetch("one.test")}
	a.Checks = []string{fetch("two.test")}

	a.answer = "y\ny\ny\n"
	out, got, err := a.run(t)
	if err != nil || !slices.Contains(got, `.projects.calc.allowHosts = ["one.test","two.test"]`) {
		t.Errorf("it wrote %v: %v\n%s", got, err, out)
	}
	for name, change := range map[string]func(){"no": func() { a.answer = "n\ny\n" }, "--yes": func() { a.Yes = true }} {
		change()
		_, got, err = a.run(t)
		if got != nil || !strings.Contains(fmt.Sprint(err), "--allow-host one.test") {
			t.Errorf("with %s, it wrote %v: %v", name, got, err)
		}
	}
	a.AllowHosts, a.LocalPorts = []string{"one.test", "two.test"}, []int{5432}
	if _, got, err = a.run(t); err != nil || !slices.Contains(got, `.projects.calc.localPorts = [5432]`) {
		t.Errorf("with the flags, it wrote %v: %v", got, err)
	}
}

func TestOnlyAPersonLeavesTheNetworkOpenWhereItCannotBeClosed(t *testing.T) {
	chooseMechanism = func(context.Context, bool) (sandbox.Choice, error) {
		return sandbox.Choice{}, &sandbox.Unavailable{OnlyWithOpenNetwork: true}
	}
	defer func() { chooseMechanism = sandbox.Choose }()
	a := newTeam(newRepository(t))
	a.answer = "y\ny\n"
	out, got, err := a.run(t)
	if err != nil || !slices.Contains(got, ".projects.calc.openNetwork = true") || !strings.Contains(out, "AppArmor") {
		t.Errorf("it wrote %v: %v\n%s", got, err, out)
	}
	a.Yes = true
	if _, got, err = a.run(t); got != nil || !strings.Contains(fmt.Sprint(err), "--open-network") {
		t.Errorf("with --yes, it wrote %v: %v", got, err)
	}
}
