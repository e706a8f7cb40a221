package fleetmind

import (
	"bytes"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/tools/e2e/suite"
	"github.com/clawcrew/clawcrew/tools/internal/gateway"
	"github.com/clawcrew/clawcrew/tools/internal/standin"
)

// These have no allowConversationAccess, as a released config has none.
func TestRunsStopAndNoTaskIsStranded(t *testing.T) {
	r := team(t, gateway.Config{grant: nil})
	together(t, r, map[string]func(*testing.T, rig){
		"AbandonStopsTheRunAndAllItsDescendants":  abandonStopsDescendants,
		"QuietWorkerIsToldOfOnceItsChildHasEnded": quietWorkerIsToldOf,
		"CutOffAndSilentRepliesAreNoFailures":     cutOffAndSilentReplies,
		"MisspeltWorkerIsNamedAndThenToldOf":      misspeltWorker,
		"WorkerInAThreadKeepsItAsItsRoute":        threadIsTheRoute,
		"LongRetryAfterIsToldAndCanBeAbandoned":   longRetryAfterIsTold,
		"WorkGoesOnAfterRetryAfter":               workGoesOnAfterRetryAfter,
		"SessionPastTheModelsLimitIsReplaced":     overlongSessionIsReplaced,
	})
	// The host starts a thread whenever it turns from one agent to another, so these few go apart.
	together(t, r, map[string]func(*testing.T, rig){
		"NewWorkerStartsAfterTheOldAndReadsTheReason": reassignStopsTheOldWorker,
		"FallbackModelIsAsked":                        fallbackIsAsked,
		"SpentQuotaUsesNoTriesAndIsToldOnce":          spentQuota,
		"WorkResumesWhenTheModelIsBack":               workResumes,
	})
}

const grant = "plugins.entries.fleetmind-delegation.hooks.allowConversationAccess"

func spawn(what string) standin.Reply {
	return standin.UseDeferred("sessions_spawn", args{"task": what})
}

// inSession counts the model's requests in sessions whose key holds some words.
func (r rig) inSession(words string) int {
	return len(
		r.Model.Requests.All(func(q standin.Request) bool { return bytes.Contains(q.Body, []byte("session="+words)) }),
	)
}

func abandonStopsDescendants(t *testing.T, r rig) {
	id, _ := newID()
	child, grandchild, session := "child-of-"+id, "toil-under-"+id, "agent:forge-agent:fleetmind:"+id
	var ended atomic.Int64
	for marker, next := range map[string]string{delegated(id): child, child: grandchild, grandchild: ""} {
		r.Model.On(standin.Prompted(marker), func(q standin.Request) standin.Reply {
			if q.Step() == 0 && next != "" {
				return spawn(next)
			}
			<-q.Gone
			ended.Add(1)
			return standin.Say("Too late.")
		})
	}
	r.create(id, "forge", "--max-tokens", "1000000")
	r.woken(grandchild)
	for _, marker := range []string{delegated(id), child} {
		_, err := r.Model.Requests.Wait(
			t.Context(),
			"a second call",
			func(q standin.Request) bool { return standin.Prompted(marker)(q) && q.Step() == 1 },
		)
		suite.Must(t, err)
	}
	r.cli("task", "abandon", "--task-id", id)
	r.until("all three to stop", func() bool { return ended.Load() == 3 })
	suite.Must(t, r.WaitLog(t.Context(), "stopped a run task="+id, 1))

	_, _ = r.Turn(t.Context(), session, "Carry on regardless.") // The host calls an ended turn an error.
	suite.Must(t, r.WaitLog(t.Context(), "ended a turn of task "+id, 1))
	if calls := r.inSession(session); calls != 2 {
		t.Errorf("the session made %d model calls, and only 2 before it was stopped", calls)
	}
}

func reassignStopsTheOldWorker(t *testing.T, r rig) {
	id, _ := newID()
	var oldGone atomic.Pointer[<-chan struct{}]
	r.Model.On(standin.Prompted(delegated(id)), func(q standin.Request) standin.Reply {
		if q.Model == "other" {
			oldGone.Store(&q.Gone)
			<-q.Gone
			return standin.Say("Too late.")
		}
		select {
		case <-*oldGone.Load():
		default:
			t.Error("the new worker started while the old one ran")
		}
		return []standin.Reply{shipAs("anvil", id), standin.Say("done")}[q.Step()]
	})
	r.create(id, "forge", "--thread", ownChannel(id))
	r.until("the first worker", func() bool { return oldGone.Load() != nil })
	r.invoke(
		"main",
		"reassign",
		args{"taskId": id, "worker": "anvil", "reason": "Forge is stuck on the parser."},
		false,
	)
	suite.Holds(t, r.woken("Forge is stuck on the parser.").Prompt(), delegated(id), `worker "anvil"`)
	r.post(&r.Slack.Posts, "anvil shipped task "+id)
	r.post(&r.Slack.Posts, "main reassigned task "+id+" to anvil")
}

func quietWorkerIsToldOf(t *testing.T, r rig) {
	id, _ := newID()
	child := "look-into-" + id
	r.Model.Script(delegated(id), spawn(child), standin.Say("My child is on it."))
	finish := r.hold(child, standin.Say("Found two ways."))
	r.Model.On(standin.Announced(child), func(standin.Request) standin.Reply {
		return standin.Say(strings.Repeat("Some thoughts. ", 400) + "Shall I take A or B?")
	})
	r.create(id, "forge", "--thread", ownChannel(id))
	r.woken(child)
	_, err := r.Model.Requests.Wait(
		t.Context(),
		"the run's end",
		func(q standin.Request) bool { return standin.Prompted(delegated(id))(q) && q.Step() == 1 },
	)
	suite.Must(t, err)
	finish()
	suite.Holds(
		t,
		r.post(&r.Slack.Posts, id, "held up").Text,
		"stopped without shipping",
		"Shall I take A or B?",
		"/fleetmind answer "+id,
	)

	r.Model.Script(id+" has an answer", ship(id))
	r.say(phones[0], "/fleetmind answer "+id+" Take B.", "gets your answer")
	suite.Holds(t, r.woken(id+" has an answer").Prompt(), "Take B.")
	r.post(&r.Slack.Posts, "shipped task "+id)
	if told := r.posted(&r.Slack.Posts, id, "held up"); told != 1 {
		t.Errorf("told %d times", told)
	}
}

func cutOffAndSilentReplies(t *testing.T, r rig) {
	cut, _ := newID()
	silent, _ := newID()
	r.Model.Script(delegated(cut), standin.Reply{Text: "First I will", CutOff: true})
	r.Model.On(
		standin.Prompted(delegated(silent)),
		func(standin.Request) standin.Reply { return standin.Say("NO_REPLY") },
	)
	for id, words := range map[string][]string{cut: {"output limit", "First I will"}, silent: {"It said nothing."}} {
		r.create(id, "forge", "--thread", ownChannel(id))
		suite.Holds(t, r.post(&r.Slack.Posts, id, "held up").Text, words...)
		if failed := r.Log("run failed task=" + id); len(failed) > 0 {
			t.Error(failed)
		}
	}
}

func fallbackIsAsked(t *testing.T, r rig) {
	id, _ := newID()
	r.Model.Script(id, shipAs("spare", id))
	r.Model.On(func(q standin.Request) bool { return q.Model == "down" }, func(standin.Request) standin.Reply {
		return standin.Reply{Status: 429, Code: "insufficient_quota"}
	})
	r.create(id, "spare", "--thread", ownChannel(id))
	r.post(&r.Slack.Posts, "spare shipped task "+id)
	if r.woken(id).Model != "down" || len(r.Log("waking the worker task="+id)) != 1 {
		t.Error("the first model was not asked, or the run was repeated")
	}
}

func spentQuota(t *testing.T, r rig) {
	r.Model.On(func(q standin.Request) bool { return q.Model == "poor" }, func(standin.Request) standin.Reply {
		return standin.Reply{Status: 429, Code: "insufficient_quota"}
	})
	first, _ := newID()
	second, _ := newID()
	for _, id := range []string{first, second} {
		r.create(id, "poor", "--thread", ownChannel(first), "--max-tokens", "1000")
	}
	// The later tries meet the host's own refusal of a key that has failed.
	const tried = "try=1 joins=false"
	r.until("four tries that use up none", func() bool {
		return len(
			r.Log("session=agent:poor-agent:fleetmind:"+first+" "+tried),
		)+len(
			r.Log("session=agent:poor-agent:fleetmind:"+second+" "+tried),
		) >= 4
	})
	suite.Holds(t, r.post(&r.Slack.Posts, "no runs of poor-agent").Text, "billing")
	told := r.posted(&r.Slack.Posts, "no runs of poor-agent")
	if told != 1 || len(r.Log("run failed task="+first))+len(r.Log("run failed task="+second)) > 0 {
		t.Errorf("told %d times, or a run counted as failed", told)
	}
}

func workResumes(t *testing.T, r rig) {
	id, _ := newID()
	var mended atomic.Bool
	r.Model.Script(id, shipAs("shaky", id))
	r.Model.On(
		func(q standin.Request) bool { return q.Model == "shaky" && !mended.Load() },
		func(standin.Request) standin.Reply {
			return standin.Reply{Status: 404, Code: "model_not_found"}
		},
	)
	r.create(id, "shaky", "--thread", ownChannel(id))
	r.post(&r.Slack.Posts, id, "no runs of shaky-agent")
	mended.Store(true)
	r.post(&r.Slack.Posts, "shaky shipped task "+id)
}

func misspeltWorker(t *testing.T, r rig) {
	for _, worker := range []string{"froge", "forge-agent"} {
		answer := r.invoke(
			"main",
			"create",
			args{"project": "demo", "worker": worker, "definitionOfDone": "It works."},
			false,
		)
		suite.Holds(t, answer, "is delegated to "+worker, `the nearest worker is "forge"`)
	}
	id, _ := newID()
	r.load(task.Draft{ID: id, Worker: "anvl", Permalink: ownChannel(id)}, time.Now().Add(-10*time.Minute))
	r.post(&r.Slack.Posts, "Nobody has claimed it", "/fleetmind reassign "+id+" anvil")
}

func threadIsTheRoute(t *testing.T, r rig) {
	id, thread := newID()
	r.Model.Script(
		delegated(id),
		standin.UseDeferred("message", args{"action": "send", "message": "Halfway through " + id}),
		ship(id),
	)
	r.create(id, "forge", "--thread", permalink(thread))
	if post := r.post(&r.Slack.Posts, "Halfway through "+id); post.Chat != "C0PLAN" || post.Thread != thread {
		t.Errorf("posted %+v", post)
	}

	// A person who writes in the thread gets a turn of their own, which knows of the task.
	suite.Must(t, r.WaitLog(t.Context(), "the worker's run has ended task="+id, 1))
	turn, err := r.Play(t.Context(), "agent:forge-agent:slack:channel:c0plan:thread:"+thread, "How is it going?")
	suite.Must(t, err)
	suite.Holds(t, string(turn.Body), "This thread is about FleetMind task "+id)
}

func TestQuietAndSlowWorkers(t *testing.T) {
	stalled, _ := newID()
	r := team(t, nil)
	r.create(stalled, "forge", "--thread", ownChannel(stalled))
	r.post(&r.Slack.Posts, stalled, "held up")
	r.Model.Script(stalled+" is still open", ship(stalled))
	r.reconfigure(gateway.Config{"delegationEvents.idleMinutes": 0.01, "delegationEvents.runTimeoutMinutes": 0.25})
	together(t, r, map[string]func(*testing.T, rig){
		"TaskThatStalledBeforeIdleMinutesWasSetIsWoken": func(_ *testing.T, r rig) { r.post(&r.Slack.Posts, "shipped task "+stalled) },
		"RunThatTimesOutIsStoppedAndHasFailed":          timedOutRunFails,
	})
}

func timedOutRunFails(t *testing.T, r rig) {
	id, _ := newID()
	ended := r.hang(id)
	r.create(id, "forge", "--thread", ownChannel(id))
	suite.Must(t, r.WaitLog(t.Context(), "run failed task="+id, 1))
	r.until("the run to stop", func() bool { return ended() > 0 })
}

func TestRunHasTheHostsOwnTimeLimitByDefault(t *testing.T) {
	r := team(t, gateway.Config{"agents.defaults.timeoutSeconds": 5})
	defer r.reconfigure(gateway.Config{"agents.defaults.timeoutSeconds": nil})
	timedOutRunFails(t, r)
}

func TestRunsOutliveOurProcessAndAChangeOfConfig(t *testing.T) {
	four := gateway.Config{"delegationEvents.concurrency": 4, "delegationEvents.postReplies": true}
	r := team(t, four)
	var ids []string
	var finish []func()
	for n := range 8 {
		id, _ := newID()
		ids = append(ids, id)
		finish = append(finish, r.hold(delegated(id), standin.Say("The result of "+id).Costing(100)))
		if r.create(id, "forge", "--thread", ownChannel(id)); n < 4 {
			r.woken(delegated(id))
		}
	}
	joined := func(times int) {
		for _, id := range ids[1:4] {
			r.until("the run to be taken over", func() bool {
				return strings.Count(strings.Join(r.Log("waking the worker task="+id), "\n"), "joins=true") >= times
			})
		}
	}
	started := func() (n int) {
		for _, id := range ids {
			n += r.wakes(delegated(id))
		}
		return n
	}

	// The first run ends while our process cannot see it.
	pids, err := r.Processes(binary)
	suite.Must(t, err)
	suite.Must(t, freeze(pids[0]))
	finish[0]()
	suite.Must(t, r.WaitLog(t.Context(), "embedded run done: runId=fleetmind:"+ids[0], 1))
	suite.Must(t, r.KillPlugin(t.Context(), binary))
	r.post(&r.Slack.Posts, "The result of "+ids[0])
	joined(1)
	r.woken(delegated(ids[4]))
	if tokens := r.task(ids[0]).Tokens; started() != 5 || tokens != 100 {
		t.Errorf("%d runs have started, where one has ended and four fit; the first took %d tokens", started(), tokens)
	}

	r.reconfigure(gateway.Config{"delegationEvents.concurrency": 7, "delegationEvents.postReplies": true})
	joined(2)
	r.until("the new concurrency to hold", func() bool { return started() == 8 })
	var all sync.WaitGroup
	for i, id := range ids {
		finish[i]()
		all.Go(func() { _, _ = r.Slack.Posts.Wait(t.Context(), id, standin.Saying("The result of "+id)) })
	}
	all.Wait()
	if results := r.posted(&r.Slack.Posts, "│ The result of"); started() != 8 || results < 8 {
		t.Error(fmt.Sprint(started(), " runs gave ", results, " results"))
	}
}

func TestHostAndDoctorAreToldOfAServiceOrAConfigThatIsOutOfOrder(t *testing.T) {
	r := team(t, gateway.Config{"delegationEvents.agentIds": []string{"stranger"}})
	suite.Must(t, r.WaitLog(t.Context(), "service worker failed", 1))
	health, _ := r.OpenClaw(t.Context(), "health", "--json", "--verbose")
	suite.Holds(t, health, "does not bind to a worker")

	suite.Must(t, r.Configure(gateway.Config{"gateway.reload.mode": "off"}))
	suite.Must(t, r.WaitLog(t.Context(), "gateway.reload", 1))
	suite.Must(t, r.Configure(gateway.Config{config + ".delegationEvents.agentIds": []string{"forge-agent"}}))
	report, err := r.OpenClaw(t.Context(), "fleetmind", "doctor")
	if suite.Holds(t, report, "FAULT   config: the running config is out of date"); err == nil {
		t.Error("doctor passed")
	}
	r.reconfigure(gateway.Config{"gateway.reload": nil})
}
