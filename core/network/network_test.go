package network_test

import (
	"flag"
	"net/netip"
	"os"
	"testing"

	"pgregory.net/rapid"

	"github.com/clawcrew/clawcrew/core/network"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func TestPolicyAllowsOnlyWhatItNames(t *testing.T) {
	p := network.Policy{
		Hosts:      []string{"API.example.com", "*.example.org", "db.example.net:5432", "10.0.0.5:81", "localhost:22"},
		Mirrors:    []string{"mirror.corp:8081", "127.0.0.1:4873"},
		LocalPorts: []int{5432},
	}
	for asked, want := range map[string]network.Decision{
		"registry.npmjs.org":              network.IfPublic,
		"registry.npmjs.org:22":           network.Refused,
		"registry.npmjs.org.example.test": network.Refused,
		"api.example.com.:80":             network.IfPublic,
		"x.api.example.com":               network.Refused,
		"a.b.example.org":                 network.IfPublic,
		"example.org":                     network.Refused,
		"notexample.org":                  network.Refused,
		"db.example.net:5432":             network.IfPublic,
		"db.example.net":                  network.Refused,
		"10.0.0.5:81":                     network.Anywhere,
		"mirror.corp:8081":                network.Anywhere,
		"127.0.0.1:4873":                  network.Anywhere,
		"[::1]:5432":                      network.Anywhere,
		"localhost:22":                    network.Refused,
		"[::ffff:127.0.0.1]:22":           network.Refused,
	} {
		target, err := network.ParseTarget(asked, 443)
		if got := p.Decide(target); err != nil || got != want {
			t.Errorf("%s: got %v, want %v: %v", asked, got, want, err)
		}
	}
}

func TestHostCountsAsBorrowedOnlyIfNothingElseAllowsIt(t *testing.T) {
	p := network.Policy{Hosts: []string{"own.example.org"}, Lent: []string{"*.example.org", "pypi.org"}}
	for host, want := range map[string]string{
		"api.example.org": "*.example.org", "own.example.org": "", "pypi.org": "", "example.com": "",
	} {
		if got := p.LentFor(network.Target{Host: host, Port: 443}); got != want {
			t.Errorf("%s: got %q", host, got)
		}
	}
}

func TestEntryThatWouldOpenNothingIsAnError(t *testing.T) {
	for _, p := range []network.Policy{
		{Hosts: []string{"localhost:5432"}}, {Hosts: []string{"https://example.com"}}, {LocalPorts: []int{0}},
	} {
		if p.Check() == nil {
			t.Errorf("%+v passes", p)
		}
	}
	if err := (network.Policy{Hosts: []string{"*.example.org:81"}, LocalPorts: []int{65535}}).Check(); err != nil {
		t.Error(err)
	}
}

func TestListShowsThreeHostsAsCode(t *testing.T) {
	if got := network.List([]string{"a", "b", "c", "d", "e"}); got != "`a`, `b`, `c` and 2 more" {
		t.Errorf("got %s", got)
	}
}

func TestWhatIsNoHostIsRefusedWithTheFormsToUse(t *testing.T) {
	for _, entry := range []string{
		"", "*", "*.com", "https://example.com", "example.com/path", "example.com:0", "example.com:99999",
		"a b.com", "*.10.0.0.1", "2130706433", "0x7f.1", "fe80::1%eth0", "a.*.com", "exämple.com", "`x`.com",
	} {
		if rule, err := network.ParseRule(entry); err == nil {
			t.Errorf("%q is read as %+v", entry, rule)
		}
	}
}

func TestOnlyAddressesOfTheInternetArePublic(t *testing.T) {
	for address, want := range map[string]bool{
		"203.0.113.7": true, "2001:db8::1": true, "64:ff9b::203.0.113.7": true,
		"127.0.0.1": false, "10.1.2.3": false, "169.254.0.1": false, "100.64.0.1": false, "0.0.0.0": false,
		"::1": false, "fd00::1": false, "fe80::1": false, "::ffff:192.168.0.1": false, "64:ff9b::10.0.0.1": false,
	} {
		if got := network.IsPublic(netip.MustParseAddr(address)); got != want {
			t.Errorf("%s: got %v", address, got)
		}
	}
}

func TestAllowingARefusedTargetAllowsNoOtherHost(t *testing.T) {
	targets := rapid.Custom(func(t *rapid.T) network.Target {
		return network.Target{
			Host: rapid.StringMatching(`([ab]\.){1,2}test`).Draw(t, "host"),
			Port: rapid.SampledFrom([]int{80, 443, 8080}).Draw(t, "port"),
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		asked, other := targets.Draw(t, "asked"), targets.Draw(t, "other")
		p := network.Policy{}.With(asked.String())
		if p.Decide(asked) != network.IfPublic ||
			p.Decide(other) != network.Refused && other.String() != asked.String() {
			t.Fatalf("%v gives %v and %v", p.Hosts, p.Decide(asked), p.Decide(other))
		}
	})
}

func FuzzTargetIsAllowedByItsOwnEntry(f *testing.F) {
	for _, seed := range []string{"Example.com.:8080", "[::1]:80", "[2001:db8::1]", "10.0.0.1", "a:b:c"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, asked string) {
		target, err := network.ParseTarget(asked, 443)
		if err != nil {
			return
		}
		rule, err := network.ParseRule(target.String())
		if err != nil || rule.Below || !rule.Matches(target) {
			t.Errorf("%q gives the entry %q, which is %+v: %v", asked, target, rule, err)
		}
	})
}
