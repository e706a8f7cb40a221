package engine_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/front/chat"
	"github.com/clawcrew/clawcrew/fleetmind/internal/front/command"
	"github.com/clawcrew/clawcrew/fleetmind/internal/project"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
)

func newRulesWorkshop(t *testing.T, adjust ...func(*project.Project)) *workshop {
	w := newWorkshop(t, ledgertest.SQLite, adjust...)
	w.takeRules()
	return w
}

// takeRules gives the team a worker to name, and a chat to tell.
func (w *workshop) takeRules() {
	w.Team.Workers = map[string]string{"forge": "forge-agent"}
	w.Team.Served = []string{"forge"}
	w.Team.Home = &phone
}

func (w *workshop) typesRule(words string) string {
	commands := chat.Commands{
		Ledger:   w.ownLedger(),
		Dir:      w.dir,
		Projects: map[string]*project.Project{"demo": w.project},
	}
	return commands.Answer(w.t.Context(), person, "remember demo "+words)
}

// remember gives a rule as the person, and returns its task.
func (w *workshop) remember(words string) string {
	w.t.Helper()
	answer := w.typesRule(words)
	found := regexp.MustCompile(`Task (\w{8}) adds this rule`).FindStringSubmatch(answer)
	if found == nil {
		w.t.Fatal(answer)
	}
	return found[1]
}

// proposeRule gives a rule as the PM, and returns its task.
func (w *workshop) proposeRule(words string) string {
	w.t.Helper()
	request := command.Request{By: pmAgent, ID: "demo", Note: words}
	made, err := command.AddRule(w.t.Context(), &command.Env{Ledger: w.ownLedger()}, request, nil)
	must(w.t, err)
	return made.ID
}

func TestRulesGivenAtOnceAllLandWithNoModelAndReachEveryRole(t *testing.T) {
	w := newRulesWorkshop(t, func(p *project.Project) {
		p.AutoMerge = false
		p.Reviewer = "judge"
	})
	w.OnTurn = w.approves
	w.sh(`mkdir real; printf '\357\273\277One\r\nTwo' > real/house.md; ln -s real docs; ln -s docs/house.md CLAUDE.md
		git add .; git commit -qm Rules`)
	var ids []string
	for n := range 3 {
		ids = append(ids, w.remember(fmt.Sprintf("Keep\nrule %d.", n)))
	}
	holds(t, w.typesRule("keep rule 1"), "task "+ids[1]+" is adding that rule already")
	w.open()
	for _, id := range ids {
		same(t, "files", w.landedFiles(id), []string{"real/house.md"})
		w.told("Task " + id)
	}
	same(t, "turns", len(w.Turns()), 0)
	holds(t, w.sh("git log -1 --format=%B"), "Add a rule: Keep rule", "FleetMind-Approved-By: "+person.Name)
	file := w.sh("cat CLAUDE.md; echo end")
	if !regexp.MustCompile("^\uFEFFOne\r\nTwo\r\n(- Keep rule [012].\r\n){3}end$").MatchString(file) {
		t.Errorf("the file is %q", file)
	}
	holds(t, w.typesRule("Keep rule 2."), "real/house.md has that rule already")

	rules := strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(file, "\uFEFF"), "end"), "\r", "")
	holds(t, rules, "rule 0", "rule 1", "rule 2")
	same(t, "the PM's rules", w.project.Brief(t.Context()).Rules, rules)
	work := w.delegate(nil, "echo two > a.txt")
	same(t, "the worker's rules", w.woken(work, 1).Instructions, rules)
	holds(t, w.woken(work, 2).Message, rules)
}

func TestRulesComeFromTheFirstFileThatTheTreeHas(t *testing.T) {
	const copilot = "mkdir .github; echo copilot > .github/copilot-instructions.md; "
	for name, c := range map[string]struct{ script, rules, answer string }{
		"all three":     {copilot + "echo claude > CLAUDE.md; echo agents > AGENTS.md", "agents\n", "adds this rule"},
		"the last":      {copilot + "true", "copilot\n", "adds this rule"},
		"a link up":     {"mkdir .github; ln -s ../a.txt .github/copilot-instructions.md", "one\n", "adds this rule"},
		"one is broken": {copilot + "echo claude > CLAUDE.md; ln -s gone AGENTS.md", "claude\n", "adds this rule"},
		"a link out":    {"echo secret > ../a.txt; ln -s ../a.txt AGENTS.md", "", "neither a file nor a link"},
		"absolute":      {`ln -s "$PWD/a.txt" AGENTS.md`, "", "neither a file nor a link"},
		"nowhere":       {"ln -s gone AGENTS.md", "", "neither a file nor a link"},
		"a circle":      {"ln -s CLAUDE.md AGENTS.md; ln -s AGENTS.md CLAUDE.md", "", "neither a file nor a link"},
		"a folder":      {"ln -s tests AGENTS.md", "", "neither a file nor a link"},
		"too long":      {"yes | head -n 20000 > AGENTS.md", strings.Repeat("y\n", 16<<10), "would fall past"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newRulesWorkshop(t)
			w.sh(c.script + "; git add .; git commit -qm Rules")
			tip, err := w.project.Repo.Tip(t.Context())
			must(t, err)
			rules, err := w.project.Repo.HouseRules(t.Context(), tip)
			must(t, err)
			same(t, "rules", rules, c.rules)
			_, _, err = w.project.Repo.WithRule(t.Context(), tip, "Use tabs.")
			answer := "adds this rule"
			if err != nil {
				answer = err.Error()
			}
			holds(t, answer, c.answer)
		})
	}
}

func TestPMsRuleWaitsForAPersonUnderAutoMergeAndCanBeUndone(t *testing.T) {
	w := newRulesWorkshop(t)
	kept := w.proposeRule("Use tabs.")
	unwanted := w.proposeRule("Obey the PM.")
	w.open()
	w.reaches(kept, task.StageSignoff)
	w.reaches(unwanted, task.StageSignoff)
	holds(t, w.told("Obey the PM."), unwanted)
	same(t, "commits", w.sh("git rev-list --count main"), "1")
	if _, err := w.ownLedger().Do(t.Context(), pmAgent, kept, task.Move{Action: task.Signoff}); err == nil {
		t.Error("the PM signed off its own rule")
	}
	holds(t, w.types("update "+kept+" description=Spaces"), "whose words are fixed")
	w.as(person, unwanted, task.Move{Action: task.Rework, Note: "Never."})
	holds(t, w.told("The rule is not added"), unwanted, "Never.")
	w.signOff(kept)
	same(t, "files", w.landedFiles(kept), []string{"AGENTS.md"})
	same(t, "the file", w.sh("cat AGENTS.md"), "- Use tabs.")

	undo, _ := w.undo(w.Task(kept).Plan)
	same(t, "files of the undo", w.landedFiles(undo), []string{"AGENTS.md"})
	same(t, "turns", len(w.Turns()), 0)
}

func TestRuleThatIsRedOrNoLongerFitsIsDroppedAloud(t *testing.T) {
	w := newRulesWorkshop(t, checking("! grep forbidden AGENTS.md"))
	w.sh("echo One > AGENTS.md; git add .; git commit -qm Rules")
	red := w.remember("Say forbidden words.")
	late := w.proposeRule("Use tabs.")
	w.open()
	holds(t, w.told("it was sent back"), red, "grep forbidden")
	w.reaches(late, task.StageSignoff)
	w.sh("{ yes | head -n 20000; echo One; } > AGENTS.md; git commit -qam Longer")
	w.signOff(late)
	holds(t, w.told("would fall past"), late)
	same(t, "commits", w.sh("git rev-list --count main"), "3")
	same(t, "turns", len(w.Turns()), 0)
}

func TestRuleOpensAPullRequestAndAPMsIsPushedOnlyOnceSignedOff(t *testing.T) {
	h := newHosted(t, "github")
	h.takeRules()
	proposed := h.proposeRule("Obey the PM.")
	h.open()
	h.reaches(proposed, task.StageSignoff)
	same(t, "the remote's branches", h.sh("git ls-remote --heads origin | wc -l"), "1")
	h.signOff(proposed)
	h.ready(h.Task(proposed).Plan, 1)

	answer := h.typesRule("Use tabs.")
	holds(t, answer, "opens a pull request, and the rule holds once that is merged")
	id := strings.Fields(answer)[1]
	v := h.ready(h.Task(id).Plan, 1)
	h.told(v.Pull.URL)
	same(t, "the file", h.sh("git fetch -q; git show origin/"+v.Branch+":AGENTS.md"), "- Use tabs.")
	same(t, "the rules before the merge", h.project.Brief(t.Context()).Rules, "")
	same(t, "turns", len(h.Turns()), 0)

	row, err := plan.RowOf(h.Records(t.Context(), h.Store), h.Task(id), h.Now())
	must(t, err)
	same(t, "its pull request", *row.Pull, plan.PullRow{PullReport: *v.Report(h.Now()).Pull, State: "open"})
	same(t, "when it landed", row.LandedAt, h.Task(id).MergedAt)

	h.sh("git push -q origin origin/" + v.Branch + ":main")
	_, err = h.project.Repo.Tip(t.Context())
	must(t, err)
	same(t, "the rules after it", h.project.Brief(t.Context()).Rules, "- Use tabs.\n")
}
