package gitstore_test

import "testing"

func TestALandingIsSignedOffWhereThePersonsConfigOrHistoryIs(t *testing.T) {
	t.Parallel()
	const habit = "for n in 1 2 3; do git commit -q --allow-empty -s -m Mine; done"
	for script, signed := range map[string]bool{
		"true":                           false,
		"git config format.signOff true": true,
		habit:                            true,
		habit + "; git config format.signOff false":                                                   false,
		"for n in 1 2 3; do git commit -q --allow-empty -s -m Bump --author='Bot <bot@a.test>'; done": false,
	} {
		t.Run(script, func(t *testing.T) {
			r := newRig(t)
			r.sh(
				"git config user.name Ann; git config user.email ann@a.test; unset GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL; " + script,
			)
			landed := r.finish("0000000a", "echo a > new.txt")
			var want string
			if signed {
				want = "Ann <ann@a.test>"
			}
			r.same(
				"sign-off",
				r.sh("git log -1 --format='%(trailers:key=Signed-off-by,valueonly)' "+string(landed)),
				want,
			)
		})
	}
}
