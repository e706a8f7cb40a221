package pull_test

import (
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/pull"
	"github.com/clawcrew/clawcrew/core/task"
)

func TestForgeGetsOnlyTheCountOfRefusedHosts(t *testing.T) {
	const host = "s3cret_key.www.evil.test"
	const words = "It asked for https://" + host + "/."
	landed := task.Task{Record: task.Record{ID: "0000000a", Status: task.Merged, Title: words, Summary: words}}
	landed.Landing = &task.Landing{Commit: "c0ffee", Done: true}
	landed.Remarks = []task.Remark{{Person: true, Question: words, Text: words}}
	landed.Change = &task.Change{
		ApprovedBy: "telegram:7",
		Results:    []task.Result{{Gate: task.StepReview, Verdict: task.Approve, Notes: words}},
		Proof:      &proof.Proof{Passed: true, Flags: []proof.Flag{proof.LentHostFlag(host)}},
	}
	repeatsIt := landed
	landed.Hosts = task.Hosts{Refused: []string{host, "other.test"}, Lent: []string{host}}
	v := plan.View{Plan: plan.Plan{ID: "plan-0000000a", Title: words, Request: words}}
	v.Tasks = []task.Task{repeatsIt, landed}

	all := pull.Title(&v) + pull.Body(&v) + pull.Reply(&landed)
	if strings.Contains(all, "s3cret") || !strings.Contains(all, "refused it 2 hosts") {
		t.Errorf("the forge gets: %s", all)
	}
	if landed.Remarks[0].Text != words || landed.Change.Proof.Flags[0].Path != host {
		t.Error("the task itself has been changed")
	}
}
