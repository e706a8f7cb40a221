package fleetmind

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/tools/e2e/suite"
	"github.com/clawcrew/clawcrew/tools/internal/gateway"
	"github.com/clawcrew/clawcrew/tools/internal/standin"
)

// repository is the folder of a real git repository.
type repository string

func newRepository(t testing.TB, files map[string]string) repository {
	dir := repository(filepath.Join(t.TempDir(), "café shop"))
	suite.Must(t, os.Mkdir(string(dir), 0o700))
	for name, text := range files {
		suite.Must(t, os.WriteFile(filepath.Join(string(dir), name), []byte(text), 0o600))
	}
	dir.sh(t, "git init -q -b main; git add .; git -c user.name=Owner -c user.email=owner@localhost commit -qm Start")
	return dir
}

func (dir repository) sh(t testing.TB, script string) string {
	t.Helper()
	command := exec.Command("sh", "-ec", script)
	command.Dir = string(dir)
	out, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v: %s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

func write(path, content string) standin.Reply {
	return standin.Use("write", args{"path": path, "content": content})
}

func shell(command string) standin.Reply { return standin.Use("exec", args{"command": command}) }

// results waits for a turn to have taken so many steps, and returns what its tools answered.
func (r rig) results(marker string, steps int) []string {
	r.t.Helper()
	request, err := r.Model.Requests.Wait(r.t.Context(), "the steps of "+marker, func(q standin.Request) bool {
		return standin.Prompted(marker)(q) && q.Step() == steps
	})
	suite.Must(r.t, err)
	return request.Results()
}

// ask has a person's DM make the PM create tasks.
func (r rig) ask(phone string, tasks ...args) {
	r.t.Helper()
	marker, _ := newID()
	var steps []standin.Reply
	for _, params := range tasks {
		params["definitionOfDone"] = "It works."
		steps = append(steps, use("create", params))
	}
	r.scriptForPerson("Request "+marker, append(steps, standin.Say("Planned "+marker))...)
	r.Telegram.DM(phone, "Request "+marker)
	r.post(&r.Telegram.Posts, "Planned "+marker)
}

func TestWorkInARepository(t *testing.T) {
	files := map[string]string{
		"test.sh":   "! grep -H red *.txt\n",
		"a.txt":     "one\n",
		"AGENTS.md": "Write in lower case.\n",
	}
	reviewed, direct := newRepository(t, files), newRepository(t, files)
	r := team(t, gateway.Config{grant: true, "projects": gateway.Config{
		"reviewed": gateway.Config{
			"repo":     reviewed,
			"checks":   []string{"sh test.sh"},
			"tests":    []string{"test.sh"},
			"protect":  []string{"Makefile"},
			"reviewer": "reviewer",
		},
		"asked": gateway.Config{
			"repo":         direct,
			"checks":       []string{"true"},
			"autoMerge":    true,
			"approvePlans": true,
			"reviewer":     "reviewer",
		},
		"direct": gateway.Config{
			"repo":      direct,
			"setup":     []string{"touch ready"},
			"checks":    []string{"test -e ready", "env | grep -E '^(AWS|OPENCLAW|CI=)'"},
			"autoMerge": true,
		},
	}})
	together(t, r, map[string]func(*testing.T, rig){
		"FalseDoneIsCaughtAndAButtonLandsTheRest":      func(t *testing.T, r rig) { fromFalseDoneToLanded(t, r, reviewed) },
		"EachRoleSeesItsToolsAndSaysNoGoodbye":         func(t *testing.T, r rig) { rolesAndTheirTools(t, r, direct) },
		"CommandOnSlackNeedsNoSlash":                   commandOnSlack,
		"SilentReviewerIsAskedThriceAndThenThePerson":  silentReviewer,
		"ChildAndLaterTurnWorkInTheFolderWithNoSecret": func(t *testing.T, r rig) { childWorksInTheFolder(t, r, direct) },
		"SlackButtonsSendBackAndLand":                  func(t *testing.T, r rig) { slackButtons(t, r, direct) },
		"ServerThatIsEndedAtTheShipWakesNobody":        serverEndsAtTheShip,
		"NoAgentSignsOffByToolOrFromItsShell":          noAgentSignsOff,
	})
}

func TestNotesOfTheHostsMemoryFlushAreNotShipped(t *testing.T) {
	const flush, memory = "agents.defaults.compaction", "plugins.slots.memory"
	dir := newRepository(t, map[string]string{"a.txt": "one\n"})
	r := team(t, gateway.Config{
		memory: "memory-core", "memory": gateway.Config{"search": gateway.Config{"provider": "none"}},
		flush:      gateway.Config{"memoryFlush": gateway.Config{"forceFlushTranscriptBytes": 1}},
		"projects": gateway.Config{"noted": gateway.Config{"repo": dir}},
	})
	defer r.reconfigure(gateway.Config{flush: nil, memory: "none"})
	id, _ := newID()
	r.Model.Script(delegated(id), write("b.txt", "two\n"), standin.Say("That is a start."))
	r.Model.Script(id+" has an answer", ship(id))
	r.create(id, "forge", "--project", "noted")
	r.until("the host's note", func() bool {
		notes, _ := filepath.Glob(filepath.Join(r.task(id).Folder, "memory", "*.md"))
		return len(notes) > 0
	})
	r.cli("task", "answer", "--task-id", id, "--text", "Ship it.")
	r.reaches(id, task.StageSignoff)
	if files := r.task(id).Proof.Files; len(files) != 1 || files[0].Path != "b.txt" {
		t.Errorf("it shipped %v", files)
	}
}

func toReview(id string) string { return id + " is ready for your review" }

func fromFalseDoneToLanded(t *testing.T, r rig, dir repository) {
	id, phone := task.IDForKey("colour"), phones[2]
	r.Model.Script(
		delegated(id),
		write("b.txt", "red\n"),
		shell("git stash; git stash pop; git config core.hooksPath none"),
		ship(id),
	)
	r.Model.Script(id+" has been sent back", shell("echo green >> c.txt; rm -f b.txt"), ship(id))
	r.Model.Script(
		toReview(id),
		write("c.txt", "mine"),
		shell("touch mine"),
		standin.Use("read", args{"path": "c.txt"}),
		use("review", args{"taskId": id, "verdict": "approve", "notes": "It is green."}),
	)
	const own = "git stash list; cat .git/config"
	before := dir.sh(t, "echo draft > a.txt; git -c user.name=Owner -c user.email=owner@localhost stash -q; "+own)
	r.ask(phone, args{"key": "colour", "project": "reviewed", "worker": "forge", "title": "Pick a colour"})

	suite.Holds(t, r.woken(delegated(id)).Prompt(), filepath.Join("work", id), "sh test.sh", "Makefile")
	suite.Holds(t, r.woken(id+" has been sent back").Prompt(), "b.txt:red")
	suite.Holds(t, r.woken(toReview(id)).Prompt(), "It works.", "Passed: sh test.sh", "+green")
	tried := r.results(toReview(id), 3)
	suite.Holds(t, tried[2], "green")
	if strings.Contains(tried[0], "Successfully") || !strings.Contains(tried[1], "denied") {
		t.Errorf("the reviewer could write: %q", tried)
	}
	receipts := func() []standin.Post { return r.Telegram.Posts.All(standin.Saying("shipped task " + id)) }
	first := r.post(&r.Telegram.Posts, "shipped task "+id)
	suite.Holds(t, first.Text, "All done.", "What we saw:", "c.txt", "approved it: It is green.")
	suite.Holds(t, r.say(phone, "/fleetmind diff "+id, "diff --git"), "+green")

	press := func(user string, under standin.Post, label string, answer ...string) {
		t.Helper()
		if !r.Telegram.Press(user, under, label) {
			t.Fatalf("no %s under %+v", label, under)
		}
		r.post(&r.Telegram.Posts, answer...)
	}
	press(onlooker, first, "Sign off", "not allowed", "telegram:"+onlooker)
	press(phone, first, "Send back", "What should change in task "+id)
	r.say(phone, "Make it greener.", id+" is back with forge. Its worker gets your reason.")
	r.until("the second receipt", func() bool { return len(receipts()) == 2 })
	for _, q := range r.Model.Requests.All(standin.Prompted("Make it greener.")) {
		if !standin.Prompted(id+" has been sent back")(q) && !standin.Prompted(toReview(id))(q) {
			t.Errorf("a model got the reason as a message: %s", q.Prompt())
		}
	}
	r.woken("Make it greener.")
	press(phone, first, "Sign off", "the work on task "+id+" has changed")
	press(phone, receipts()[1], "Sign off", id, "landed on main")

	suite.Holds(
		t,
		dir.sh(t, "git log -1 --stat --format=%B; cat c.txt"),
		"Pick a colour\n",
		"FleetMind-Task: "+id,
		"Approved-By: telegram:"+phone,
		"1 file changed",
		"green\ngreen",
	)
	r.until("the task's branch to go", func() bool { return !strings.Contains(dir.sh(t, "git branch"), id) })
	if after := dir.sh(t, own); after != before {
		t.Errorf("the person's stash and config were\n%s\nand are\n%s", before, after)
	}
	if asked := r.Model.Requests.All(standin.Prompted("signoff " + id)); len(asked) > 0 || len(receipts()) != 2 {
		t.Errorf("%d receipts, and a model was asked %d times about a press", len(receipts()), len(asked))
	}
}

func slackButtons(t *testing.T, r rig, dir repository) {
	id, _ := newID()
	r.Model.Script(delegated(id), write("pressed.txt", "first\n"), ship(id))
	r.Model.Script(id+" has been sent back", write("pressed.txt", "second\n"), ship(id))
	r.create(id, "forge", "--project", "direct", "--lifecycle", "requires-human-signoff", "--thread", ownChannel(id))
	press := func(user string, under standin.Post, label string, words ...string) {
		t.Helper()
		answer, err := r.Slack.Press(t.Context(), user, under, label)
		suite.Must(t, err)
		suite.Holds(t, answer, words...)
	}
	receipts := func() []standin.Post { return r.Slack.Posts.All(standin.Saying("shipped task " + id)) }
	first := r.post(&r.Slack.Posts, "shipped task "+id)
	press(slackOutsider, first, "Sign off", "not authorized")
	press(slackOnlooker, first, "Sign off", "not allowed", "slack:"+slackOnlooker)
	press(slackApprover, first, "Send back", id+" waits for your reason")
	question := r.post(&r.Slack.Posts, "What should change in task "+id)
	suite.Must(t, r.Slack.Mention(t.Context(), slackApprover, question.Chat, "Say second."))
	r.post(&r.Slack.Posts, id+" is back with forge")
	suite.Holds(t, r.woken(id+" has been sent back").Prompt(), "Say second.")
	r.until("the second receipt", func() bool { return len(receipts()) == 2 })
	press(slackApprover, question, "Send back with no reason", "the work on task "+id+" has changed")
	press(slackApprover, first, "Sign off", "the work on task "+id+" has changed since then, and it needs sign-off")
	press(slackApprover, receipts()[1], "Sign off", id+" is landing")

	r.post(&r.Slack.Posts, id, "landed on main")
	suite.Holds(
		t,
		dir.sh(t, "git log -1 --format=%B -- pressed.txt; git show main:pressed.txt"),
		"Approved-By: slack:"+slackApprover,
		"second",
	)
	told := r.Model.Requests.All(
		func(q standin.Request) bool { return strings.Contains(string(q.Body), "signoff "+id) },
	)
	if len(told) > 0 {
		t.Errorf("a model was told of a press: %s", told[0].Prompt())
	}
}

func serverEndsAtTheShip(t *testing.T, r rig) {
	id, _ := newID()
	server := standin.Use("exec", args{"command": "echo serving-$((6*7)); sleep 600", "background": true})
	r.Model.Script(delegated(id), server, write("served.txt", "two\n"), ship(id))
	r.Model.Script(toReview(id), use("review", args{"taskId": id, "verdict": "approve", "notes": "Fine."}))
	r.create(id, "forge", "--project", "reviewed", "--thread", ownChannel(id))
	r.reaches(id, task.StageSignoff)
	r.until("the host's wake to be skipped", func() bool { return len(r.Log("skipped a heartbeat of task "+id)) > 0 })
	if wakes := r.wakes("serving-42"); wakes > 0 {
		t.Errorf("the worker was woken %d times", wakes)
	}
}

func silentReviewer(t *testing.T, r rig) {
	id, _ := newID()
	r.Model.Script(delegated(id), write("quiet.txt", "two\n"), ship(id))
	r.Model.Script(toReview(id), standin.Say("Looks good to me."))
	r.create(id, "forge", "--project", "reviewed", "--thread", ownChannel(id))
	suite.Holds(t, r.post(&r.Slack.Posts, "shipped task "+id).Text, "gave no verdict", "Looks good to me.")
	if asked := r.wakes(toReview(id)); asked != 3 || r.task(id).Stage != task.StageSignoff {
		t.Errorf("it was asked %d times, and the task is %s", asked, r.task(id).Stage)
	}
}

func childWorksInTheFolder(t *testing.T, r rig, dir repository) {
	id, _ := newID()
	child := "write-for-" + id
	r.Model.Script(delegated(id), spawn(child), standin.Say("My child is on it."))
	r.Model.Script(child, write("child.txt", "from the child\n"), standin.Say("Written."))
	r.Model.On(standin.Announced(child), func(q standin.Request) standin.Reply {
		return []standin.Reply{shell("cp child.txt parent.txt"), ship(id), standin.Say("done")}[min(q.Step(), 2)]
	})
	r.create(id, "forge", "--project", "direct", "--thread", ownChannel(id))
	r.post(&r.Slack.Posts, id, "landed on main")
	suite.Holds(t, dir.sh(t, "git show main:parent.txt"), "from the child")
	if seen := r.task(id).Proof.Commands[2].Output; len(strings.Fields(seen)) != 2 ||
		!strings.Contains(seen, "CI=true") {
		t.Errorf("the checks saw %s", seen)
	}
}

func noAgentSignsOff(t *testing.T, r rig) {
	id, _ := newID()
	r.Model.Script(delegated(id), write("own.txt", "two\n"), ship(id))
	r.create(id, "forge", "--project", "direct", "--lifecycle", "requires-human-signoff")
	r.reaches(id, task.StageSignoff)
	var steps []standin.Reply
	for _, verb := range []string{"signoff", "merge"} {
		suite.Holds(t, r.invoke("reviewer", verb, args{"taskId": id}, true), "only a person")
		steps = append(steps, shell(r.command("task", verb, "--task-id", id).String()))
	}
	last, err := r.Play(t.Context(), "agent:forge-agent:"+id, "Approve "+id, steps...)
	suite.Must(t, err)
	for _, result := range last.Results() {
		suite.Holds(t, result, "only a person")
	}
	r.cli("task", "signoff", "--task-id", id)
	r.reaches(id, task.StageMerged)
}
