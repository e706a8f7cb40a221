package houserules_test

import (
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/core/houserules"
)

func TestRuleIsAddedInTheFilesOwnStyle(t *testing.T) {
	for content, want := range map[string]string{
		"":                 "- Use tabs.\n",
		"\uFEFF":           "\uFEFF- Use tabs.\n",
		"One\n":            "One\n- Use tabs.\n",
		"One":              "One\n- Use tabs.\n",
		"\uFEFFOne\r\nTwo": "\uFEFFOne\r\nTwo\r\n- Use tabs.\r\n",
		"caf\xe9\n":        "caf\xe9\n- Use tabs.\n",
		"Never use tabs.":  "Never use tabs.\n- Use tabs.\n",
	} {
		got, err := houserules.Add("AGENTS.md", content, "Use tabs.")
		if err != nil || got != want {
			t.Errorf("%q became %q, %v", content, got, err)
		}
	}
}

func TestRuleThatWouldChangeNothingForAnAgentIsRefused(t *testing.T) {
	fits := strings.Repeat("x", houserules.MaxFile-len("\n- Use tabs.\n"))
	if got, err := houserules.Add("AGENTS.md", fits, "Use tabs."); len(got) != houserules.MaxFile {
		t.Errorf("a rule that just fits: %v", err)
	}
	for content, want := range map[string]string{
		fits + "x":                 "first 32 KiB of AGENTS.md",
		"\uFEFF* use  TABS\r\nTwo": "already",
		"One\n2. Use tabs.":        "already",
		"\xff\xfeO\x00n\x00e\x00":  "not UTF-8",
	} {
		_, err := houserules.Add("AGENTS.md", content, "Use tabs.")
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: got %v, want %q", content, err, want)
		}
	}
}

func TestRuleIsOneVisibleLine(t *testing.T) {
	for words, want := range map[string]string{
		" - Use\r\n\n# tabs.\n":       "Use # tabs.",
		"Use\U000E0041\u202e tabs.":   "Use tabs.",
		"-1 is never an error's code": "-1 is never an error's code",
		"\u200b \n":                   "",
		"-":                           "",
		"\xff":                        "",
		strings.Repeat("é", 1000):     strings.Repeat("é", 1000),
		strings.Repeat("é", 1001):     "",
	} {
		got, err := houserules.Clean(words)
		if got != want || (err != nil) != (want == "") {
			t.Errorf("%.30q became %.30q, %v", words, got, err)
		}
	}
}

func FuzzAdd(f *testing.F) {
	f.Add("\uFEFFOne\r\nTwo", "Use\ntabs.")
	f.Fuzz(func(t *testing.T, content, words string) {
		rule, err := houserules.Clean(words)
		if err != nil {
			return
		}
		got, err := houserules.Add("AGENTS.md", content, rule)
		if err != nil {
			return
		}
		if !strings.HasPrefix(got, content) || !strings.HasSuffix(houserules.Text(got), "- "+rule+"\n") {
			t.Errorf("%q and %q became %q", content, rule, got)
		}
	})
}
