package confinement_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/clawcrew/clawcrew/core/confinement"
	"github.com/clawcrew/clawcrew/core/network"
)

// rulesOf returns a profile without its comments, with each parameter replaced by its value.
func rulesOf(options []string) string {
	rules := regexp.MustCompile(`(?m)^;.*$`).ReplaceAllString(options[len(options)-1], "")
	for _, option := range options[:len(options)-2] {
		name, value, _ := strings.Cut(strings.TrimPrefix(option, "-D"), "=")
		rules = strings.ReplaceAll(rules, `(param "`+name+`")`, value)
	}
	return rules
}

var onAMac = confinement.Policy{
	Folder: "/Users/me/state/work",
	Read:   []string{"/usr"},
	Write:  []string{"/Users/me/state/work", "/private/var/folders/x/T/own"},
}

func TestSeatbeltStartsFromDenyingAndOpensNoSecret(t *testing.T) {
	for _, open := range []bool{false, true} {
		p := onAMac
		p.Network = network.Policy{Open: open}
		rules := rulesOf(confinement.Seatbelt(p))
		if !strings.HasPrefix(rules, "(version 1)\n(deny default)\n") {
			t.Errorf("it starts with %.40q", rules)
		}
		for _, never := range []string{
			"allow default", "procargs", "SecurityServer", "securityd", "pasteboard", "lsopen", "appleevent",
			"(allow sysctl-read)", "(allow mach-lookup)", "ipc-posix-shm-write", "(subpath /Users/me)", "/x/T)",
		} {
			if strings.Contains(rules, never) {
				t.Errorf("it has %s", never)
			}
		}
		for _, prefixes := range regexp.MustCompile(`sysctl-name-prefix[^)]*`).FindAllString(rules, -1) {
			for prefix := range strings.FieldsSeq(strings.ReplaceAll(prefixes, `"`, "")) {
				if strings.HasPrefix("kern.procargs2.1", prefix) {
					t.Errorf("%s opens other processes' variables", prefix)
				}
			}
		}
		for _, onlyIfOpen := range []string{`(remote ip "*:*")`, "mDNSResponder", "dnssd"} {
			if strings.Contains(rules, onlyIfOpen) != open {
				t.Errorf("with open = %v, it has %s: %v", open, onlyIfOpen, !open)
			}
		}
	}
}

func TestSeatbeltGrantsEachPathOnlyItsAccess(t *testing.T) {
	rules := strings.Split(rulesOf(confinement.Seatbelt(onAMac)), "\n")
	has := func(operation, filter string) bool {
		return slices.ContainsFunc(rules, func(rule string) bool {
			return strings.Contains(rule, operation) && strings.Contains(rule, filter)
		})
	}
	for _, c := range []struct {
		operation, filter string
		want              bool
	}{
		{"file-read*", "(subpath /usr)", true},
		{"file-write*", "(subpath /usr)", false},
		{"file-read*", "(subpath /Users/me/state/work)", true},
		{"file-write*", "(subpath /Users/me/state/work)", true},
		{"DIRECTORY", "(literal /Users/me)", true},
	} {
		if has(c.operation, c.filter) != c.want {
			t.Errorf("%+v does not hold", c)
		}
	}
}

func TestNoPathCanChangeASeatbeltRule(t *testing.T) {
	profileFor := func(path string) string {
		options := confinement.Seatbelt(confinement.Policy{Read: []string{path}})
		return options[len(options)-1]
	}
	plain := profileFor("/a")
	if strings.Count(plain, "(") != strings.Count(plain, ")") {
		t.Error("its brackets do not match")
	}
	rapid.Check(t, func(t *rapid.T) {
		if profileFor(rapid.String().Draw(t, "path")) != plain {
			t.Fatal("the profile has changed")
		}
	})
}

func TestHomeFolderHasOneNameOnAMac(t *testing.T) {
	for name, want := range map[string]string{
		"/System/Volumes/Data/Users/me/bin": "/Users/me/bin",
		"/system/volumes/data/Users":        "/Users",
		"/System/Volumes/Data/private/var":  "/private/var",
		"/System/Volumes/Data/work":         "/System/Volumes/Data/work",
		"/System/Volumes/Database/Users/me": "/System/Volumes/Database/Users/me",
		"/home/me":                          "/home/me",
	} {
		if got := confinement.UsualName(name); got != want {
			t.Errorf("%s gives %s", name, got)
		}
	}
}
