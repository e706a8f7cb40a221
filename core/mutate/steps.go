package mutate

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/clawcrew/clawcrew/core/results"
)

// Step is a command to run on each mutant, with how it went on the change itself.
type Step struct {
	Command string
	Took    time.Duration
	// Tests is nil for a command of the setup.
	Tests *results.Run
}

// RunsTests reports whether the step has shown that it runs tests. Only such a step can catch a mutant.
func (s Step) RunsTests() bool {
	return s.Tests != nil && (s.Tests.Scripts || len(s.Tests.With(results.Passed)) > 0)
}

// TimeLimit returns how long the step may take before it counts as hanging. It leaves room for a busy machine.
func (s Step) TimeLimit() time.Duration { return 3*s.Took + 10*time.Second }

var (
	lints = regexp.MustCompile(
		`lint\b|\b(vet|clippy|staticcheck|ruff|flake8|mypy|pyright|black|isort|prettier|biome|(go|rust)?fmt|gofumpt|` +
			`format|type-?check|check[-:]types|noEmit|cargo check)\b`,
	)
	builds    = regexp.MustCompile(`\b(build|compile|tsc|bundle|generate|install)\b|^make$`)
	namesTest = regexp.MustCompile(`(\b|_)(tests?|specs?|e2e)(\b|_)|\b(pytest|unittest|vitest|jest|mocha|nextest)\b`)
	goTest    = regexp.MustCompile(`(^|&& )go test( |$)`)
)

// WithoutLinters returns the checks that a mutant needs: those that run tests, and the builds that come before them.
// A check that gives no results is known only by its words, so try what this returns on the change itself.
func WithoutLinters(checks []Step) (needed []Step) {
	for i, check := range checks {
		check.Command = dropLinters(check.Command)
		buildsForTests := builds.MatchString(check.Command) && slices.ContainsFunc(checks[i+1:], Step.RunsTests)
		mayMatter := !onlyLints(check.Command) && (buildsForTests || namesTest.MatchString(check.Command))
		if check.RunsTests() || mayMatter {
			needed = append(needed, check)
		}
	}
	return needed
}

// onlyLints goes by a command's first words, since the paths after them may be called anything.
func onlyLints(command string) bool {
	words := strings.Fields(command)
	start := strings.Join(words[:min(len(words), 3)], " ")
	linter := lints.FindStringIndex(start)
	if linter == nil || len(words) > 0 && words[0] == "cd" {
		return false
	}
	doesMore := namesTest.MatchString(start[:linter[0]]) || slices.Contains(words, "test")
	return !doesMore && !slices.Contains(words, "build")
}

// dropLinters takes the linters out of a plain chain of commands, and turns off the vet that go test runs.
func dropLinters(command string) string {
	parts := strings.Split(command, "&&")
	for i, part := range parts {
		if strings.ContainsAny(part, "'\"`(){}|;&\\\n#") { // Only a shell could tell where its commands end.
			return command
		}
		parts[i] = strings.TrimSpace(part)
	}
	parts = slices.DeleteFunc(parts, onlyLints)
	if len(parts) == 0 {
		return command
	}
	return goTest.ReplaceAllString(strings.Join(parts, " && "), "${1}go test -vet=off$2")
}
