package forge_test

import (
	"errors"
	"os"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/clawcrew/clawcrew/core/pull"
	"github.com/clawcrew/clawcrew/fleetmind/internal/forge"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/forgetest"
)

func TestMain(m *testing.M) {
	if err := os.Setenv("AWS_EC2_METADATA_DISABLED", "true"); err != nil {
		panic(err)
	}
	defer forgetest.Stop()
	m.Run()
}

const (
	branch = "clawcrew/plan"
	label  = "for the team"
)

// fixture is a fresh repository, where people act, and the bot's client for it.
type fixture struct {
	*testing.T
	people *forgetest.Repo
	forge  forge.Forge
}

func newFixture(t *testing.T, kind string) fixture {
	t.Parallel()
	f := fixture{T: t, people: forgetest.New(t, kind)}
	f.forge = f.withToken(f.people.Options.Token)
	return f
}

// onBoth runs a test of the conformance suite on each forge.
func onBoth(t *testing.T, test func(fixture)) {
	t.Parallel()
	for _, kind := range forgetest.Kinds {
		t.Run(kind, func(t *testing.T) { test(newFixture(t, kind)) })
	}
}

func (f fixture) withToken(token string) forge.Forge {
	options := f.people.Options
	options.Token = token
	return got(forge.Open(options)).in(f)
}

// openPull pushes a branch, and opens a pull request from it.
func (f fixture) openPull() pull.Request {
	f.Helper()
	f.people.Commit(branch, "Add a sum", map[string]string{"sum.txt": "one\ntwo\nthree\n"})
	return got(f.forge.OpenPull(f.Context(), branch, forgetest.Main, "Add a sum", "The plan.")).in(f)
}

func (f fixture) pull(number int) pull.Request {
	f.Helper()
	return got(f.forge.Pull(f.Context(), number)).in(f)
}

func (f fixture) findPull() (pull.Request, bool) {
	f.Helper()
	request, found, err := f.forge.FindPull(f.Context(), branch)
	f.ok(err)
	return request, found
}

func (f fixture) labelled(number int) (pull.Labelled, bool) {
	f.Helper()
	labelled, found, err := f.forge.Labelled(f.Context(), number, label)
	f.ok(err)
	if found && labelled.At.IsZero() {
		f.Error("the label has no time")
	}
	labelled.At = time.Time{}
	labelled.EventID = 0
	labelled.Authors = nil // They have a test of their own.
	return labelled, found
}

func (f fixture) ok(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) equal(what string, got, want any, options ...cmp.Option) {
	f.Helper()
	if diff := cmp.Diff(want, got, append(options, cmpopts.EquateEmpty())...); diff != "" {
		f.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// waitFor is for what a forge does in the background.
func (f fixture) waitFor(what string, done func() bool) {
	f.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.Fatal("gave up waiting for", what)
		}
	}
}

type result[T any] struct {
	value T
	err   error
}

// got takes what a call returned, for in to check.
func got[T any](value T, err error) result[T] { return result[T]{value, err} }

func (r result[T]) in(f fixture) T {
	f.Helper()
	f.ok(r.err)
	return r.value
}

// failure returns an error as the type that it must have.
func failure[E error](f fixture, err error) E {
	f.Helper()
	typed, ok := errors.AsType[E](err)
	if !ok {
		f.Fatalf("got the error %v, want a %T", err, typed)
	}
	return typed
}
