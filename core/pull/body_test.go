package pull_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/pull"
	"github.com/clawcrew/clawcrew/core/task"
)

func TestBodyFitsAndClosesOnlyItsOwnIssue(t *testing.T) {
	live := regexp.MustCompile(`(?im)(?:fixes|closes) #\d+|@everyone|(?:^|[^\\])<!--|^## `)
	words := rapid.Custom(func(t *rapid.T) string {
		piece := strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{"fixes", " ", "#1", "\n", "@everyone", "<!--", "## ", "*"}), 1, 12).Draw(t, "pieces"), "")
		return strings.Repeat(piece+" ", rapid.IntRange(1, 40).Draw(t, "times"))
	})
	rapid.Check(t, func(t *rapid.T) {
		v := plan.View{Plan: plan.Plan{ID: "plan-0000000a", Request: words.Draw(t, "request"), Issue: &plan.Issue{Number: 7}}}
		text := words.Draw(t, "text")
		for n := range rapid.SampledFrom([]int{1, 1, 1, 2, 3, 5, plan.MaxTasks}).Draw(t, "tasks") {
			landed := task.Task{Record: task.Record{ID: fmt.Sprint(n), Status: task.Merged, Title: text, Summary: text}}
			landed.Landing, landed.Remarks = &task.Landing{Commit: "c0ffee", Done: true}, []task.Remark{{Person: true, Question: text, Text: text}}
			landed.Change = &task.Change{ApprovedBy: "telegram:7", Proof: &task.Proof{Passed: true, FileCount: 1, Files: []task.File{{Path: text}}, Flags: []task.Flag{{Path: text}}}}
			v.Tasks = append(v.Tasks, landed)
		}
		body := pull.Body(&v)
		if found := strings.Join(live.FindAllString(body, -1), ""); len(body) > 65536 || found != "## ## ## ## Closes #7" || strings.Contains(body, "telegram") {
			t.Fatalf("%d bytes, with %q: %.2000s", len(body), found, body)
		}
	})
}
