package engine_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/pull"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/forgetest"
)

func TestTestsAreLeftToTheForgeAndAPersonsLinesStay(t *testing.T) {
	onEachForge(t, func(t *testing.T, h hosted) {
		first := h.delegate(
			func(d *task.Draft) { d.Turn = "one turn" },
			"rm tests/data # summary: Dropped `tests/data`.",
		)
		second := h.delegate(func(d *task.Draft) { d.Turn, d.After = "one turn", []string{first} })
		id := h.Task(first).Plan
		described := func(v *plan.View) bool { return v.Pull != nil && v.Pull.Text == pull.Digest(v) }
		body := func() string { return h.forge.Pulls()[0].Body }
		h.open()

		v := h.planUntil(id, "to be described", described)
		holds(t, body(), "## Tests to look at\n", "tests/data is a test, and is gone.", "> Dropped `tests/data`.")
		holds(t, h.woken(second, 1).Message, "latest subjects", "│ Start")
		edited := "Above.\r\n\r\n" + strings.ReplaceAll(body(), "\n", "\r\n") + "\r\nBelow."
		h.forge.Call(
			forgetest.Maintainer,
			"PATCH",
			fmt.Sprint("/pulls/", v.Pull.Number),
			map[string]string{"body": edited},
			nil,
		)

		h.next(second) <- "echo all: > Makefile"
		h.reaches(second, task.StageSignoff)
		h.planUntil(id, "to say that a task waits", described)
		holds(
			t,
			body(),
			"Above.\r\n\r\n<!--",
			"is not pushed until then.** It changes a protected file",
			"-->\r\nBelow.",
		)
		same(t, "the branch", h.forge.Tip(v.Branch), h.Task(first).Landed())

		h.as(person, second, task.Move{Action: task.Signoff})
		h.ready(id, 2)
		holds(t, body(), "Above.", "a person signed it off.", "Below.")
		same(t, "parts of ours", strings.Count(body(), "## Tasks"), 1)
	})
}

func TestOurStatusIsRedUntilALostTestIsBack(t *testing.T) {
	h := newHosted(t, forgetest.Kinds[0])
	h.project.Policy.Checks = []string{"node --test a.test.js"}
	h.sh(
		`echo 'const test = require("node:test"); test("one", () => {}); test("two", {skip: require("./off.js")}, () => {});' > a.test.js
		echo 'module.exports = false' > off.js; git add .; git commit -qm 'Add tests'; git push -q origin main`,
	)
	after := func(ids ...string) func(*task.Draft) {
		return func(d *task.Draft) { d.Turn, d.After = "one turn", ids }
	}
	const skips = "echo 'module.exports = true' > off.js"
	loses := h.delegate(after(), skips, skips) // It changes no test file, so it goes back once.
	unrelated := h.delegate(after(loses), "echo b > b.txt")
	mends := h.delegate(after(unrelated), "echo 'module.exports = false' > off.js")
	h.open()
	h.ready(h.Task(loses).Plan, 3)

	status := func(id string) pull.Check { return h.forge.Statuses(h.Task(id).Landed())[0] }
	states := []pull.State{status(loses).State, status(unrelated).State, status(mends).State}
	same(t, "the statuses", states, []pull.State{pull.Failed, pull.Failed, pull.Passed})
	holds(t, status(unrelated).Summary, "1 lost test: ", "two")
}
