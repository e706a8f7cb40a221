package pull_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/pull"
	"github.com/clawcrew/clawcrew/core/task"
)

var live = regexp.MustCompile(`(?im)\b(?:fixes|closes) #\d+|\B@everyone|^[^>\n]*<!--|^## `)

var quotedCode = regexp.MustCompile("(?s)```.*?```")

// checkBody makes the body for an issue's plan, whose every text is the same.
func checkBody(t rapid.TB, text string, tasks int) {
	v := plan.View{Plan: plan.Plan{ID: "plan-0000000a", Request: text, Issue: &plan.Issue{Number: 7}}}
	for n := range tasks {
		landed := task.Task{Record: task.Record{ID: fmt.Sprint(n), Status: task.Merged, Title: text, Summary: text}}
		landed.Landing = &task.Landing{Commit: "c0ffee", Done: true}
		landed.Remarks = []task.Remark{{Person: true, Question: text, Text: text}}
		landed.Change = &task.Change{
			ApprovedBy: "telegram:7",
			Proof: &proof.Proof{
				Passed:    true,
				FileCount: 1,
				Files:     []proof.File{{Path: text}},
				Flags:     []proof.Flag{{Path: text}},
				Mutants:   &proof.Mutants{Run: 1, Survivors: []proof.Mutant{{Path: text, Was: text, Became: text}}},
			},
		}
		v.Tasks = append(v.Tasks, landed)
	}
	body := pull.Body(&v)
	found := strings.Join(live.FindAllString(quotedCode.ReplaceAllString(body, ""), -1), "")
	if len(body) > 65536 || found != "<!--## ## ## ## Closes #7<!--" || strings.Contains(body, "telegram") {
		t.Fatalf("%d bytes, with %q: %.2000s", len(body), found, body)
	}
}

func TestBodyClosesOnlyItsOwnIssue(t *testing.T) {
	pieces := rapid.SliceOfN(
		rapid.SampledFrom([]string{"fixes", " ", "#1", "\n", "@everyone", "<!--", "## ", "*"}),
		1,
		12,
	)
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Repeat(strings.Join(pieces.Draw(t, "pieces"), "")+" ", rapid.IntRange(1, 5).Draw(t, "times"))
		checkBody(t, text, rapid.IntRange(1, 3).Draw(t, "tasks"))
	})
}

func TestBodyOfTheLargestPlanFits(t *testing.T) {
	checkBody(t, strings.Repeat("fixes #1 <!-- * ", 20), plan.MaxTasks)
}

func TestBodyShowsTheFaultsThatNoTestCaughtAsCode(t *testing.T) {
	survivor := proof.Mutant{Path: "a_b.py", Line: 8, Was: "if a*b*c < `d`:", Became: "if a*b*c >= `d`:"}
	landed := task.Task{Record: task.Record{ID: "1", Status: task.Merged}}
	landed.Landing = &task.Landing{Commit: "c0ffee", Done: true}
	landed.Change = &task.Change{
		Proof: &proof.Proof{
			Passed:  true,
			Mutants: &proof.Mutants{Run: 6, Caught: 5, Survivors: []proof.Mutant{survivor}},
		},
	}
	body := pull.Body(&plan.View{Tasks: []task.Task{landed}})
	const want = "\n- The tests caught 5 of 6 faults that we put into the changed lines. Not caught:\n" +
		"  - <code>a\\_b.py:8</code>   <code>if a\\*b\\*c &lt; \\`d\\`:</code>   became   " +
		"<code>if a\\*b\\*c &gt;= \\`d\\`:</code>\n"
	if !strings.Contains(body, want) || strings.Count(body, "The tests caught") != 1 {
		t.Errorf("got:\n%s", body)
	}
}
