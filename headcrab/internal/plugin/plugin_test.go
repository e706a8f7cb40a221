package plugin

import (
	"regexp"
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/core/scope"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

func run(t *testing.T, args ...string) (output string, status int) {
	t.Helper()
	var out strings.Builder
	status = New().Run(t.Context(), args, &bridge.Console{Out: &out, Err: &out})
	return out.String(), status
}

func TestCommands(t *testing.T) {
	const granted = `"plugins":{"entries":{"delegate-mode-enforcer":{"hooks":{"allowConversationAccess":true}}}}`
	host := func(config, host string) string {
		return `{"hostVersion":"2026.9.6","config":` + config + `,"hostConfig":{` + host + `}}`
	}
	for _, c := range []struct {
		setup, args, want string
		status            int
	}{
		{"", "", "an OpenClaw plugin", 0},
		{"", "explain agent:main:direct:canary", `in scope: it is a direct message`, 0},
		{"", "explain agent:main:main", `out of scope: it is the main session; add "session:main"`, 0},
		{"", `explain agent:main:main --config={"scope":["session:main"]}`, "in scope", 0},
		{host(`{"scope":[]}`, ""), "explain agent:main:direct:canary", `inactive, because "scope"`, 0},
		{"", "doctor", "run alone", 0},
		{host(`{"scope":["session:main","dm:canary"]}`, granted), "doctor --json", `"ok": true`, 0},
		{host(`{"scope":["session:main"]}`, ""), "doctor", "hooks.allowConversationAccess true", 1},
		{host(`{"scope":["session:main"],"features":{"promptReminder":false}}`, ""), "doctor", "OK      scope", 0},
		{host(`{"scope":["canary"]}`, granted), "doctor", `inactive, because "scope[0]"`, 1},
		{host(`{"scope":["session:main"],"agents":["main","canary"]}`, granted), "doctor", "agents[1] is not a configured agent", 1},
		{host(`{"scope":["session:main"],"agents":["canary"]}`, granted+`,"agents":{"entries":{"canary":{"tools":{"profile":"minimal"}}}}`), "doctor", "cannot see sessions_spawn", 1},
		{host(`{"scope":["session:main"]}`, granted+`,"tools":{"deny":["group:openclaw"]}`), "doctor", "cannot see sessions_spawn", 1},
		{host(`{"scope":["session:main"]}`, granted+`,"tools":{"allow":["group:plugins"]}`), "doctor", "cannot see sessions_spawn", 1},
		{host(`{"scope":["session:main"]}`, granted+`,"tools":{"deny":["group:plugins"]}`), "doctor", "OK      scope", 0},
		{host(`{"scope":["session:main"]}`, granted+`,"tools":{"allow":["group:openclaw"]}`), "doctor", "OK      scope", 0},
		{host(`{"scope":["session:dashboard"]}`, granted), "doctor", "OK      scope", 0},
		{host(`{"scope":["session:dashboard","dm:*"]}`, granted), "doctor", "WARNING scope: the scope matches only the Control UI", 0},
		{host(`{}`, granted), "doctor", "`openclaw headcrab doctor --fix` mends this", 1},
		{"", "doctor --fix", "cannot change the gateway's config", 1},
		{host(`{}`, ""), "doctor --fix --config={}", "leave out --config", 1},
		{"", "explain agent:main:dashboard:canary", `add "session:dashboard"`, 0},
	} {
		t.Setenv("CLAWCREW_SETUP", c.setup)
		out, status := run(t, strings.Fields(c.args)...)
		if status != c.status || !strings.Contains(out, c.want) || strings.Contains(out, "canary") {
			t.Errorf(
				"%q with %s: status %d, want %d and %q, and no id:\n%s",
				c.args,
				c.setup,
				status,
				c.status,
				c.want,
				out,
			)
		}
	}
}

func TestHealthcheckPrintsOnlyNamesAndCounts(t *testing.T) {
	out, status := run(t, "healthcheck")
	if status != 0 || !regexp.MustCompile(`^(PASS [a-z-]+\n)+\d+ passed, 0 failed\n$`).MatchString(out) {
		t.Errorf("status %d:\n%s", status, out)
	}
}

func TestHealthcheckFailsWhenAHandlerDisagrees(t *testing.T) {
	wrong := probes()[:2]
	wrong[0].wraps = false
	var out strings.Builder
	if err := report(
		t.Context(),
		&out,
		wrong,
	); err == nil ||
		out.String() != "FAIL direct-message\nPASS direct-message-per-peer\n1 passed, 1 failed\n" {
		t.Errorf("%v:\n%s", err, &out)
	}
}

// Every key of up to six of these words, in the lower case that the host uses.
func TestLoaderForwardsEverySessionThatAScopeCanMatch(t *testing.T) {
	widest := scope.Scope{
		Agents:    []string{"main"},
		Selectors: []scope.Selector{scope.AnyDM, scope.MainSession, scope.Dashboard},
	}
	forwarded := regexp.MustCompile(couldMatch)
	var extend func(key string, depth int)
	extend = func(key string, depth int) {
		if widest.Judge(key).In() && !forwarded.MatchString(key) {
			t.Errorf("%s is in scope, and the loader skips it", key)
		}
		for _, word := range []string{"main", "direct", "thread", "group", "dashboard", "a"} {
			if depth < 6 {
				extend(key+":"+word, depth+1)
			}
		}
	}
	extend("agent:main", 0)
}
