package confinement_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/clawcrew/clawcrew/core/network"
)

func TestFetchObeysTheListAndASearchStaysOn(t *testing.T) {
	g := guard()
	g.Network.Hosts = []string{"wiki.test"}
	var requested []string
	g.Requested = func(target network.Target) error {
		requested = append(requested, target.String())
		return nil
	}
	for _, c := range []struct {
		url     string
		allowed bool
	}{
		{url: "https://wiki.test/a?b=c", allowed: true},
		{url: "https://wiki.test:8443/"},
		{url: "https://other.test#wiki.test"},
		{url: "http://localhost:3000/"},
		{url: "https://wiki.test@other.test/"},
		{url: `https://other.test\@wiki.test/`},
		{url: "https://wİki.test/"}, // In lower case it would be the allowed name, and a browser makes another of it.
		{url: "file:///etc/hosts"},
		{},
	} {
		if _, err := g.Call("web_fetch", params{"url": c.url}); (err == nil) != c.allowed {
			t.Errorf("%q: %v", c.url, err)
		}
	}
	if diff := cmp.Diff([]string{"wiki.test", "wiki.test:8443", "other.test"}, requested); diff != "" {
		t.Errorf("the requests (-want +got):\n%s", diff)
	}
	if _, err := g.Call("web_search", params{"query": "other.test"}); err != nil {
		t.Errorf("a search: %v", err)
	}
}
