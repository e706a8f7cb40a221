package runtimes_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/clawcrew/clawcrew/core/runtimes"
)

func TestEachRuntimeIsFoundByItsIDAndNoOtherIs(t *testing.T) {
	for _, want := range runtimes.All() {
		got, _ := runtimes.Find(want.ID)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", want.ID, diff)
		}
	}
	for _, id := range []runtimes.ID{"", "acp", "Codex"} {
		if _, found := runtimes.Find(id); found {
			t.Errorf("%q may take a task", id)
		}
	}
}

func TestEveryCauseThatAHoldMayHaveStoredHasARemedy(t *testing.T) {
	stored := []runtimes.Cause{
		"closed sandbox", "remote sandbox", "other runtime", "no price", "no model",
		"bare codex", "bare claude", "sandboxed claude", "unread claude", "mention",
	}
	for _, cause := range stored {
		if cause.Remedy() == string(cause) {
			t.Errorf("%q has no remedy", cause)
		}
	}
	if got := runtimes.Cause("from a later release").Remedy(); got != "from a later release" {
		t.Errorf("an unknown cause reads %q", got)
	}
}

func TestOnlyAMarkedShellIsAnAgents(t *testing.T) {
	want := map[string]bool{
		"OPENCLAW_SHELL=exec":      true,
		"CLAUDECODE=1":             true,
		"CODEX_THREAD_ID=t":        true,
		"OPENCLAW_SHELL=tui-local": false,
		"CLAUDECODE=":              false,
		"USER=me":                  false,
	}
	got := map[string]bool{}
	for pair := range want {
		name, value, _ := strings.Cut(pair, "=")
		env := map[string]string{name: value}
		got[pair] = runtimes.IsAgentShell(func(name string) string { return env[name] })
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestChoicesNameEveryRuntime(t *testing.T) {
	if diff := cmp.Diff("the host's own runtime, Codex or Claude Code", runtimes.Choices()); diff != "" {
		t.Error(diff)
	}
}
