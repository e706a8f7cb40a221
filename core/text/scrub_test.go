package text_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/clawcrew/clawcrew/core/text"
)

func TestScrubRemovesCredentials(t *testing.T) {
	failure := "fatal: 'https://bot:p@ss@example.com/o/r@v1' and ssh://git@example.com said ?t=a%2Fb, long-key, key"
	got := text.Scrub(failure, "", "key", "long-key", "a/b")
	if want := "fatal: 'https://example.com/o/r@v1' and ssh://example.com said ?t=***, ***, ***"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestScrubLeavesNoSecret(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secret := rapid.StringMatching(`tok[a-z/+ ]{1,8}`).Draw(t, "secret")
		password := rapid.StringMatching(`PW[A-Z@:%]{1,8}`).Draw(t, "password")
		around := rapid.StringMatching(`[a-c@:/# \n]{0,12}`)
		log := around.Draw(t, "before") + secret + around.Draw(t, "between") +
			"https://bot:" + password + "@example.com/" + secret
		got := text.Scrub(log, secret)
		if strings.Contains(got, secret) || strings.Contains(got, password) || !strings.Contains(got, "example.com") {
			t.Fatalf("Scrub(%q) = %q", log, got)
		}
	})
}
