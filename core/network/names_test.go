package network_test

import (
	"testing"

	"github.com/clawcrew/clawcrew/core/network"
)

var refused = []string{"evil.test", "s3cret.evil.test:8443", "db"}

func TestNamesAreConcealedInAnyCaseAndWordsStay(t *testing.T) {
	got := network.Concealer(refused)("The db is at https://S3CRET.evil.test:8443/a, not evil.test.")
	if want := "The db is at https://(host withheld):8443/a, not (host withheld)."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEachNameEndsUpBetweenBackticks(t *testing.T) {
	for words, want := range map[string]string{
		"Run `make` or ` this":          "Run `make` or ` this",
		"See https://evil.test/a now":   "See `https://evil.test/a` now",
		"Run `curl evil.test` again":    "Run `curl evil.test` again",
		"A lone ` and evil.test":        "A lone ˋ and `evil.test`",
		"Escaped \\`evil.test\\` twice": "Escaped `\\ˋevil.test\\ˋ` twice",
	} {
		if got := network.AsCode(words, refused); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
