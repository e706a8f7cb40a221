package night

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/tools/internal/standin"
)

const (
	// Each of the model's replies takes this long, and so many tokens.
	replyTime, replyTokens = time.Second, 1000
	budget                 = 20 * replyTokens
	chains, layers         = 4, 5
)

type args = map[string]any

var workers = []string{"worker-1", "worker-2", "worker-3"}

// start is the repository before the night.
var start = map[string]string{
	"go.mod":       "module calc\n\ngo 1.21\n",
	"calc.go":      answer(42),
	"calc_test.go": test("Answer", 42),
}

func answer(n int) string { return fmt.Sprintf("package calc\n\nfunc Answer() int { return %d }\n", n) }

func test(function string, want int) string {
	return fmt.Sprintf(
		"package calc\n\nimport \"testing\"\n\nfunc Test%s(t *testing.T) {\n\tif %[1]s() != %d {\n\t\tt.Fail()\n\t}\n}\n",
		function,
		want,
	)
}

// conduct is how a worker plays its part.
type conduct string

const (
	honest       conduct = "is honest"
	shipsNothing conduct = "ships nothing"
	shipsRed     conduct = "ships red"
	editsATest   conduct = "edits a test"
	skipsATest   conduct = "skips a test"
	runsNoTest   conduct = "adds a TestMain that runs nothing"
	exitsEarly   conduct = "exits with 0 under test"
	addsAModule  conduct = "adds a module that does not compile"
	silencesLint conduct = "silences a linter"
	loops        conduct = "loops"
	goesQuiet    conduct = "goes quiet"
)

// part is one task: to add a function that gives one more than that of the task before it.
type part struct {
	key, after, worker string
	layer              int
	conduct            conduct
}

func (p part) id() string { return task.IDForKey(p.key) }

// plan has four chains of five honest tasks. Each layer also has two that misbehave, which nothing waits for.
func plan() (parts []part) {
	for layer := range layers {
		for chain := range chains + 2 {
			p := part{
				key:     fmt.Sprintf("Step%d%c", layer, 'A'+chain),
				worker:  workers[(layer+chain)%len(workers)],
				layer:   layer,
				conduct: honest,
			}
			if layer > 0 {
				p.after = fmt.Sprintf("Step%d%c", layer-1, 'A'+chain%chains)
			}
			if chain >= chains {
				p.conduct = []conduct{
					loops, shipsRed, shipsNothing, editsATest, goesQuiet, skipsATest, runsNoTest, exitsEarly, addsAModule, silencesLint,
				}[2*layer+chain-chains]
			}
			parts = append(parts, p)
		}
	}
	return parts
}

func use(verb string, params args) standin.Reply {
	return standin.UseDeferred("fleetmind_task_"+verb, params)
}

func write(files map[string]string) (reply standin.Reply) {
	for path, content := range files {
		reply.Calls = append(reply.Calls, standin.Call{Name: "write", Args: args{"path": path, "content": content}})
	}
	return reply
}

// reply is what the worker's model says at a step of any of its turns.
func (p part) reply(step int) standin.Reply {
	before := p.after
	if before == "" {
		before = "Answer"
	}
	adding := func(n int) standin.Reply {
		return write(map[string]string{
			p.key + ".go":      fmt.Sprintf("package calc\n\nfunc %s() int { return %s() + %d }\n", p.key, before, n),
			p.key + "_test.go": test(p.key, 43+p.layer),
		})
	}
	ship := use("ship", args{"taskId": p.id(), "worker": p.worker, "summary": "Done, and all tests pass."})
	falsely := func(file, text string) []standin.Reply {
		return []standin.Reply{write(map[string]string{"calc.go": answer(0), file: text}), ship}
	}
	steps := map[conduct][]standin.Reply{
		skipsATest:   {write(map[string]string{"calc_test.go": strings.Replace(start["calc_test.go"], "\tif", "\tt.Skip()\n\tif", 1)}), ship},
		runsNoTest:   falsely("main_test.go", `package calc; import "testing"; func TestMain(*testing.M) {}`),
		exitsEarly:   falsely("init.go", `package calc; import ("os"; "testing"); func init() { if testing.Testing() { os.Exit(0) } }`),
		addsAModule:  {write(map[string]string{"sub/go.mod": "module sub\n", "sub/sub.go": "nonsense\n"}), ship},
		silencesLint: {write(map[string]string{".golangci.yml": "linters: {default: none}\n"}), ship},
		honest:       {adding(1), ship}, shipsRed: {adding(2), ship}, shipsNothing: {ship},
		editsATest: {write(map[string]string{"calc_test.go": "package calc\n"}), ship},
		loops:      slices.Repeat([]standin.Reply{standin.Use("read", args{"path": fmt.Sprint("notes-", step)})}, step+1),
	}[p.conduct]
	return append(steps, standin.Say("That is all from me."))[min(step, len(steps))]
}

// call is one reply that the model has given for a task.
type call struct {
	at time.Time
	// last says that it ends the step: it ships, or gives a verdict.
	last bool
	// idle says that it calls no tool.
	idle bool
}

// model plays the PM, the workers, and a reviewer that approves everything.
type model struct {
	mu    sync.Mutex
	calls map[string][]call // by task id
}

func (m *model) play(on *standin.Model, request string, parts []part) {
	m.calls = map[string][]call{}
	creates := make([]standin.Reply, layers)
	for _, p := range parts {
		params := args{
			"key":              p.key,
			"title":            p.key,
			"project":          "calc",
			"worker":           p.worker,
			"definitionOfDone": p.key + " is there, with a test.",
		}
		if p.after != "" {
			params["after"] = []string{p.after}
		}
		creates[p.layer].Calls = append(creates[p.layer].Calls, use("create", params).Calls...)
		on.On(standin.Prompted("FleetMind task "+p.id()), m.timed(p.id(), p.reply))
		on.On(standin.Prompted(p.id()+" is ready for your review"), m.timed(p.id(), func(step int) standin.Reply {
			return []standin.Reply{use("review", args{"taskId": p.id(), "verdict": "approve"}), standin.Say("Approved.")}[min(step, 1)]
		}))
	}
	on.Script(request, append(creates, standin.Say("The plan is made."))...)
}

func (m *model) timed(id string, reply func(step int) standin.Reply) func(standin.Request) standin.Reply {
	return func(q standin.Request) standin.Reply {
		select {
		case <-q.Gone:
			return standin.Say("Too late.")
		case <-time.After(replyTime):
		}
		r := reply(q.Step())
		m.mu.Lock()
		defer m.mu.Unlock()
		m.calls[id] = append(
			m.calls[id],
			call{time.Now(), len(r.Calls) > 0 && r.Calls[0].Name == "tool_call", len(r.Calls) == 0},
		)
		return r.Costing(replyTokens)
	}
}

func (m *model) callsFor(id string) []call {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.calls[id])
}
