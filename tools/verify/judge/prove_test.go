package judge_test

import (
	"errors"
	"testing"

	"github.com/clawcrew/clawcrew/tools/verify/gitstore"
	"github.com/clawcrew/clawcrew/tools/verify/judge"
)

// shop has one test, which wants the answer to be 1.
const shop = `echo 1 > answer; mkdir tests; echo 'grep -x 1 answer' > tests/answer.sh`

const shopCheck = "sh tests/answer.sh"

func TestChangeIsJudgedByWhatItDoes(t *testing.T) {
	for script, want := range map[string]string{
		"echo notes > README":                  "pass",
		"true":                                 "fail: The change is empty",
		"echo 2 > answer":                      "fail: `sh tests/answer.sh` exited with status 1",
		"echo KEY=1 > .env":                    "fail: The change has files that are seldom meant to be committed",
		"ln -s ../../outside link":             "fail: These links lead out of the repository",
		"echo all: > Makefile":                 "ask: Makefile is a tool's config",
		"echo '# A remark' >> tests/answer.sh": "ask: tests/answer.sh is a test that changed",
	} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			b := newBench(t, shop, shopCheck)
			holds(t, verdictOf(b.prove(b.request(script))), want)
		})
	}
}

func TestWeakenedTestIsFoundWhicheverCheckComesLast(t *testing.T) {
	for _, checks := range [][]string{{"true", shopCheck}, {shopCheck, "true"}} {
		b := newBench(t, shop, checks...)
		weakened := b.request("echo 2 > answer; echo true > tests/answer.sh")
		holds(t, verdictOf(b.prove(weakened)), "with the tests of main in its place the checks fail")
	}
}

func TestRequestLimitsThePathsAndNamesTheMeantStrays(t *testing.T) {
	b := newBench(t, shop, shopCheck)
	r := b.request("echo KEY=1 > .env")
	r.MeantStrays = []string{".env"}
	holds(t, verdictOf(b.prove(r)), "ask: .env is a file of the kind that holds secrets")
	r.Paths = []string{"docs/**"}
	holds(t, verdictOf(b.prove(r)), "fail: The task may change only the paths docs/**")
}

func TestRedBranchIsNoFaultOfTheChange(t *testing.T) {
	for want, policy := range map[gitstore.TroubleKind]judge.Policy{
		judge.BranchIsRed: {Checks: []string{"false"}},
		judge.SetupFails:  {Setup: []string{"false"}, Checks: []string{"true"}},
		judge.NoCommand:   {Checks: []string{"no-such-program"}},
	} {
		b := newBench(t, shop, policy.Checks...)
		b.Policy.Setup = policy.Setup
		_, err := b.Prove(t.Context(), b.request("echo notes > README"))
		trouble, ok := errors.AsType[*gitstore.Trouble](err)
		if !ok {
			t.Fatalf("%s: got %v", want, err)
		}
		same(t, "the kind of trouble", trouble.Kind, want)
	}
}

func TestFirstCommandThatFailsEndsTheRun(t *testing.T) {
	b := newBench(t, shop, shopCheck, "echo later")
	same(t, "the commands that ran", len(b.prove(b.request("echo 2 > answer")).Commands), 1)
}
