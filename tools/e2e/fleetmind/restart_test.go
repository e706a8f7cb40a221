package fleetmind

import (
	"strings"
	"sync"
	"testing"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/tools/e2e/suite"
	"github.com/clawcrew/clawcrew/tools/internal/gateway"
	"github.com/clawcrew/clawcrew/tools/internal/standin"
)

// resumedByHost returns the turns that the host has run again by itself.
func (r rig) resumedByHost() []standin.Request {
	return r.Model.Requests.All(
		func(q standin.Request) bool { return strings.Contains(q.Prompt(), "interrupted by a gateway restart") },
	)
}

func TestKilledGatewayResumesOnlyWhatIsUnfinishedAndOnlyOnce(t *testing.T) {
	r := team(t, nil)
	var shipped []string
	for range 12 {
		id, _ := newID()
		shipped = append(shipped, id)
		r.Model.Script(delegated(id), ship(id))
		r.create(id, "forge", "--max-tokens", "1000")
	}
	for _, id := range shipped {
		r.reaches(id, task.StageSignoff)
	}
	r.cli("task", "abandon", "--task-id", shipped[0])

	// Release 0.1.0 left these sessions marked as running, and an upgrade meets them so.
	old, _ := newID()
	left := []string{"agent:anvil-agent:fleetmind:" + old, "agent:anvil-agent:slack:channel:c0old:thread:1.000001"}
	var all sync.WaitGroup
	for _, session := range left {
		all.Go(func() {
			result, err := r.Invoke(
				t.Context(),
				"agent:main:main",
				"run_as_released",
				args{"sessionKey": session, "prompt": "Some old work."},
			)
			if err != nil || result.Text != "running" {
				t.Errorf("the session %s is %q: %v", session, result.Text, err)
			}
		})
	}
	all.Wait()

	// The kill meets our turn for one thread. In another it meets a person's, which the host should resume.
	inThread, ours := newID()
	r.hang(delegated(inThread))
	r.create(inThread, "forge", "--thread", permalink(ours))
	finished, thread := newID()
	r.Model.Script(delegated(finished), ship(finished))
	r.create(finished, "forge", "--thread", permalink(thread))
	r.reaches(finished, task.StageSignoff)
	persons, request := "agent:forge-agent:slack:channel:c0plan:thread:"+thread, "FleetMind task lists puzzle me."
	r.hang(request)
	all.Go(func() { _, _ = r.Turn(t.Context(), persons, request) }) // The kill fails it.
	r.woken(request)
	r.woken(delegated(inThread))

	unfinished, _ := newID()
	r.Model.On(standin.Prompted(delegated(unfinished)), func(q standin.Request) standin.Reply {
		if q.Step() == 0 {
			return shell("echo before the $((6*7))nd kill").Costing(700)
		}
		<-q.Gone
		return standin.Say("Too late.")
	})
	r.create(unfinished, "forge", "--thread", ownChannel(unfinished))
	r.until(
		"a renewal to store the count",
		func() bool { return r.reaches(unfinished, task.StageWorking).Tokens == 700 },
	)
	r.Kill()
	all.Wait()
	r.Model.Script(delegated(inThread), ship(inThread))
	r.Model.Script(unfinished, ship(unfinished).Costing(50))
	suite.Must(t, r.Start(t.Context()))

	r.post(&r.Slack.Posts, "shipped task "+unfinished)
	if both := r.Model.Requests.All(func(q standin.Request) bool {
		return standin.Prompted("cut short")(q) && strings.Contains(string(q.Body), "before the 42nd kill")
	}); len(both) == 0 {
		t.Error("the second run was not told of the first, or has lost its history")
	}
	r.until("the person's turn to be resumed", func() bool { return len(r.resumedByHost()) > 0 })
	suite.Must(t, r.WaitLog(t.Context(), "recovery startup complete", 1))
	for _, session := range append(left, "agent:forge-agent:fleetmind:"+inThread) {
		if len(r.Log("closed an interrupted turn in "+session)) == 0 {
			t.Errorf("the turn in %s was not closed", session)
		}
	}
	for _, q := range r.resumedByHost() {
		if !strings.Contains(string(q.Body), "session="+persons) {
			t.Errorf("the host ran again: %s", q.Prompt())
		}
	}
	r.until("the whole count", func() bool { return r.reaches(unfinished, task.StageSignoff).Tokens == 750 })
	r.reaches(inThread, task.StageSignoff)
	for _, id := range shipped {
		if r.wakes(delegated(id)) != 1 {
			t.Errorf("task %s ran %d times", id, r.wakes(delegated(id)))
		}
	}
	if r.wakes(delegated(unfinished)) != 2 {
		t.Errorf("the unfinished task ran %d times", r.wakes(delegated(unfinished)))
	}
}

func TestDrainingGatewayCostsNoTaskATryAndAPauseOutlastsIt(t *testing.T) {
	r := team(t, gateway.Config{"delegationEvents.concurrency": 2})
	slow, _ := newID()
	finish := r.hold(delegated(slow), ship(slow))
	r.create(slow, "forge", "--thread", ownChannel(slow))
	r.woken(delegated(slow))

	stopped := make(chan struct{})
	before := len(r.Log("draining active work"))
	go func() {
		defer close(stopped)
		r.Stop()
	}()
	suite.Must(t, r.WaitLog(t.Context(), "draining active work", before+1))
	var queued []string
	for range 10 {
		id, _ := newID()
		queued = append(queued, id)
		r.Model.Script(delegated(id), ship(id))
		r.create(id, "forge", "--thread", ownChannel(slow), "--max-tokens", "1000")
	}
	r.post(&r.Slack.Posts, "no runs of forge-agent")
	finish()
	suite.Must(t, r.WaitLog(t.Context(), "embedded run done: runId=fleetmind:"+slow, 1))
	r.Kill() // For a minute after a crash, as in another test, the host would also wait for the run that it lost.
	<-stopped

	r.cli("pause")
	suite.Must(t, r.Start(t.Context()))
	suite.Holds(t, r.say(phones[1], "/fleetmind", "paused"), "/fleetmind resume")
	for _, id := range queued {
		if r.wakes(delegated(id)) > 0 || len(r.Log("run failed task="+id)) > 0 {
			t.Errorf("task %s ran during the drain or the pause, or used up a try", id)
		}
	}
	r.say(phones[1], "/fleetmind resume", "Resumed")
	for _, id := range append(queued, slow) {
		r.reaches(id, task.StageSignoff)
	}
	if told := r.posted(&r.Slack.Posts, "no runs of forge-agent"); told != 1 || r.wakes(delegated(slow)) != 1 {
		t.Errorf(
			"the person was told %d times, and the run that the gateway waited for ran %d",
			told,
			r.wakes(delegated(slow)),
		)
	}
}
