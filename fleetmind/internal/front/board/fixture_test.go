package board_test

import (
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/clawcrew/clawcrew/core/budget"
	"github.com/clawcrew/clawcrew/core/outbox"
	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/roster"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config/local"
	"github.com/clawcrew/clawcrew/fleetmind/internal/front/board"
	"github.com/clawcrew/clawcrew/fleetmind/internal/front/diffs"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/fleetmind/internal/taskgit"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
)

const secret = "open-sesame"

var (
	must  = ledgertest.Must
	start = time.Date(2030, 3, 4, 15, 0, 0, 0, time.UTC)
)

// fixture is a board on a fresh ledger, whose clock moves only when it is told to.
type fixture struct {
	*ledgertest.Fixture
	board   http.Handler
	options board.Options
	t       testing.TB
	elapsed atomic.Int64
}

func on(t testing.TB, l *ledgertest.Fixture) *fixture {
	f := &fixture{Fixture: l, t: t, options: board.Options{
		Dir: local.In(t.TempDir()), PerDay: budget.Budget{Tokens: 20_000_000}, Secret: secret,
		Actor: task.Actor{Name: "board:ops", Roles: []task.Role{task.AsOperator}},
	}}
	f.Now = func() time.Time { return start.Add(time.Duration(f.elapsed.Load())) }
	f.Team = roster.Team{
		Workers:  map[string]string{"forge": "forge-agent", "anvil": "anvil-agent"},
		Projects: map[string]roster.Project{"demo": {}},
	}
	f.Home = t.TempDir()
	f.Capture = taskgit.Capturer(f.Home, &f.Team)
	f.options.Diffs = diffs.Reader{Ledger: f.Ledger}
	must(t, f.options.Dir.Announce(nil, f.Team)) // This process passes for a running gateway.
	f.board = board.New(f.Ledger, f.options)
	return f
}

// empty returns a board on SQLite, and lets the test run beside others.
func empty(t *testing.T) *fixture {
	t.Parallel()
	return on(t, ledgertest.SQLite(t))
}

func (f *fixture) pass(d time.Duration) { f.elapsed.Add(int64(d)) }

// add creates a task, a minute after whatever came last.
func (f *fixture) add(id, title string, adjust ...func(*task.Draft)) string {
	f.pass(time.Minute)
	return f.Add(func(d *task.Draft) {
		d.ID, d.Title = id, title
		for _, change := range adjust {
			change(d)
		}
		d.InRepo = f.Team.Projects[d.Project].Repo != ""
	})
}

// plan stores the record of a plan, and returns what puts a task in it.
func (f *fixture) plan(taskIDs ...string) func(*task.Draft) {
	id := "plan-" + taskIDs[0]
	p := plan.Plan{
		PK:        plan.Key(id),
		ID:        id,
		Format:    plan.Format,
		Partition: plan.Partition,
		CreatedAt: task.At(f.Now()),
		CreatedBy: "pm",
		Project:   "calc",
	}
	p.Title, p.Request = "Finish the calculator", "Make the calculator handle negative numbers, division by zero and modulo, and keep the manual in step."
	for _, taskID := range taskIDs {
		p.Members = append(p.Members, plan.Member{ID: taskID})
	}
	must(f.t, f.Store.Write(f.t.Context(), ledger.Write{Plans: []ledger.Change[plan.Plan]{{New: &p}}}))
	return func(d *task.Draft) { d.Plan = id }
}

func in(project string) func(*task.Draft) { return func(d *task.Draft) { d.Project = project } }

func after(ids ...string) func(*task.Draft) {
	return func(d *task.Draft) { d.After, d.Waits = ids, true }
}

// addMany creates n tasks in one write, a second apart. Their ids count up from 00000000.
func (f *fixture) addMany(n int) {
	var w ledger.Write
	for i := range n {
		f.pass(time.Second)
		d := ledgertest.Draft()
		d.ID, d.Title = fmt.Sprintf("%08x", i), fmt.Sprint("Chore ", i)
		made, err := task.New(d, "create", f.Now())
		must(f.t, err)
		w.Tasks = append(w.Tasks, ledger.Change[task.Task]{New: &made})
	}
	must(f.t, f.Store.Write(f.t.Context(), w))
}

// move makes moves, a minute apart. Each is an action, with any note after a colon.
func (f *fixture) move(id string, moves ...string) string {
	f.t.Helper()
	for _, text := range moves {
		action, note, _ := strings.Cut(text, ":")
		m, by := ledgertest.Move(task.Action(action)), task.Actor{Name: "cli:ops", Roles: []task.Role{task.AsOperator}}
		if m.Note = note; m.Worker != "" {
			m.Worker = f.Task(id).Worker
			by.Name = m.Worker
		}
		f.pass(time.Minute)
		_, err := f.Update(f.t.Context(), id, by.Request(m))
		must(f.t, err)
	}
	return id
}

func (f *fixture) update(id string, event task.Event) {
	f.t.Helper()
	_, err := f.Update(f.t.Context(), id, event)
	must(f.t, err)
}

// spend counts a run's tokens for its task and for the day.
func (f *fixture) spend(id string, tokens int64) {
	reading := budget.Reading{Meter: f.NewID(), Usage: budget.Usage{Tokens: tokens, Cost: float64(tokens) / 250_000}}
	f.update(id, task.RecordSpend(reading))
	meter, err := f.options.Dir.Meter()
	must(f.t, err)
	meter.Count(f.Task(id).Project, reading, f.Now())
	must(f.t, meter.Save(f.Now()))
}

// settleReceipts sends every receipt, but for those of one task, which it sets aside.
func (f *fixture) settleReceipts(stuck string) {
	for _, r := range f.Receipts(ledger.Undelivered()...) {
		_, err := f.UpdateReceipt(f.t.Context(), r, func(r outbox.Receipt) outbox.Receipt {
			if r.TaskID == stuck {
				return r.DeadLettered("no route to a conversation", f.Now())
			}
			return r.Sent(f.Now())
		})
		must(f.t, err)
	}
}

func (f *fixture) git(args ...string) string {
	command := exec.CommandContext(
		f.t.Context(),
		"git",
		append(
			[]string{"-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "core.quotePath=false"},
			args...)...)
	command.Dir, command.Env = f.options.Dir.Path(
		"calc",
	), append(
		os.Environ(),
		"GIT_CONFIG_GLOBAL="+os.DevNull,
		"GIT_CONFIG_NOSYSTEM=1",
	)
	out, err := command.Output()
	must(f.t, err)
	return strings.TrimSpace(string(out))
}

// commit writes files in the repository of the project calc, which it makes at need.
func (f *fixture) commit(files map[string]string) string {
	dir, git := f.options.Dir.Path("calc"), f.git
	if f.Team.Projects["calc"].Repo == "" {
		f.Team.Projects["calc"] = roster.Project{Repo: dir, MaxTokens: 2_000_000}
		must(f.t, os.MkdirAll(dir, 0o700))
		git("init", "-q")
	}
	for name, text := range files {
		must(f.t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		must(f.t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	git("add", "-A")
	git("commit", "-q", "--allow-empty", "-m", "Work")
	return git("rev-parse", "HEAD")
}

// ship ships a commit, where a real ship would read the task's folder.
func (f *fixture) ship(id, summary string, c task.Content) {
	f.pass(time.Minute)
	forge := task.Actor{Name: "forge", Roles: []task.Role{task.AsOperator}}
	f.update(id, forge.Request(task.Move{Action: task.Ship, Worker: "forge", Note: summary, Content: c}))
}

// prove ships files for a task in calc, with a proof and a review, and returns the commit. The Makefile is protected.
func (f *fixture) prove(id, summary string, files map[string]string, adjust ...func(*proof.Proof)) string {
	p := proof.Proof{
		Branch:    "main",
		Base:      f.commit(nil),
		Commit:    f.commit(files),
		Passed:    true,
		FileCount: len(files),
		Commands: []proof.CommandRun{
			{
				Command: "go vet ./...",
				Seconds: 0.8,
			},
			{Command: "go test ./...", Seconds: 2.4, Output: "ok  \texample.com/calc\t0.004s\n"},
		},
	}
	p.Tree = p.Commit
	for line := range strings.Lines(f.git("diff", "--numstat", "--no-renames", p.Base, p.Tree)) {
		var file proof.File
		_, err := fmt.Sscanf(line, "%d\t%d", &file.Added, &file.Removed)
		must(f.t, err)
		file.Path = strings.TrimSpace(strings.SplitN(line, "\t", 3)[2])
		if p.Files = append(p.Files, file); file.Path == "Makefile" {
			p.Flags = []proof.Flag{{Path: file.Path, Reason: "is protected"}}
		}
	}
	for _, change := range adjust {
		change(&p)
	}
	// The team's store has all that is shipped.
	store := diffs.Reader{Ledger: f.Ledger}.StoreDir("calc")
	must(f.t, os.MkdirAll(store, 0o700))
	f.git("init", "-q", "--bare", store)
	f.git("push", "-q", store, p.Commit+":refs/ships/"+p.Commit)
	f.ship(id, summary, task.Content{Base: p.Base, Commit: p.Commit})
	f.update(id, task.RecordProof(p, task.Rules{Reviewer: "reviewer", Gates: []task.Step{task.StepReview}}))
	f.update(
		id,
		task.Actor{
			Name:  "reviewer",
			Agent: true,
		}.Request(
			task.Move{Action: task.Review, Verdict: task.Approve, Note: "The zero case is **covered** now."},
		),
	)
	return p.Commit
}

// land puts work that is signed off on the branch.
func (f *fixture) land(id string) {
	change := f.Task(id).Change
	approved, _ := change.Approved()
	f.update(id, task.All(task.BeginLanding(approved, change.Commit), task.MarkLanded(change.Commit)))
}

// inRepo adds a task to calc, and has its worker accept it.
func (f *fixture) inRepo(id string) string {
	f.commit(nil)
	return f.move(f.add(id, "Task "+id, in("calc")), "ack")
}

// The tasks of sample that tests look at.
const (
	parser, divide, modulo, manual = "1a7c03e9", "4d21b6c7", "2b90d4f1", "9c3e71aa"
	question, stalled, spent       = "6f43a1d5", "3c55e8a0", "5e08f9b2"
)

// sample is a morning's board: a plan of four tasks in a repository, and one task with each other need.
func sample(t *testing.T) *fixture {
	f := empty(t)
	f.commit(
		map[string]string{
			"Makefile": "test:\n\tgo test ./...\n",
			"calc.go":  "package calc\n\n// Div divides a by b.\nfunc Div(a, b int) int {\n\treturn a / b\n}\n",
		},
	)
	f.Team.Projects["site"] = roster.Project{}
	delete(f.Team.Projects, "demo")
	anvil := func(d *task.Draft) { d.Worker = "anvil" }
	f.move(f.add(stalled, "Shrink the landing page's images", in("site")), "ack")
	f.pass(8 * 24 * time.Hour)
	inPlan := f.plan(parser, modulo, divide, manual)
	f.prove(
		f.move(f.add(parser, "Parse negative numbers", in("calc"), inPlan), "ack"),
		"A leading minus is part of the number.",
		nil,
	)
	f.spend(parser, 410_000)
	f.land(f.move(parser, "signoff"))
	f.move(f.add("8b17d0e3", "Try another font", in("site")), "abandon")
	f.pass(24 * time.Hour)
	f.spend(
		f.move(
			f.add(
				spent,
				"Translate the pricing page",
				in("site"),
				anvil,
				func(d *task.Draft) { d.MaxTokens = 500_000 },
			),
			"ack",
		),
		512_000,
	)
	f.update(spent, task.BlockFor(task.ByBudget, "It has spent 512,000 tokens, and its budget is 500,000."))
	f.move(
		f.add(question, "Show prices with tax", in("site"), anvil),
		"ack",
		"block:Should a visitor from outside the EU see the price with VAT, or without?",
	)
	follows := func(d *task.Draft) { d.After = []string{parser} }
	f.move(f.add(divide, "Report division by zero", in("calc"), inPlan, follows, func(d *task.Draft) {
		d.DefinitionOfDone = "`Div` returns an error for a zero divisor, and a test shows it."
	}), "ack")
	f.move(f.add(modulo, "Add a modulo operator", in("calc"), inPlan, follows, anvil), "ack")
	f.add(manual, "Describe the new operators in the manual", in("calc"), inPlan, after(divide, modulo))
	f.add("7a6e2c48", "Write the release notes", in("site"))
	f.prove(divide, "It returns 0.", nil)
	f.move(divide, "rework:Zero is a wrong answer; return an error.")
	f.spend(divide, 286_000)
	f.prove(
		divide,
		"`Div` now returns **`ErrZero`** where it used to panic, as [the spec](https://go.dev/ref/spec#Integer_operators) describes.\n\n"+
			"- Callers get a second result.\n- `make test` also runs the race detector.",
		map[string]string{
			"Makefile": "test:\n\tgo test -race ./...\n",
			"calc.go":  "package calc\n\n// Div divides a by b.\nfunc Div(a, b int) (int, error) {\n\tif b == 0 {\n\t\treturn 0, ErrZero\n\t}\n\treturn a / b, nil\n}\n",
		},
	)
	f.pass(25 * time.Minute)
	f.settleReceipts(question)
	return f
}

// page is the HTML of an answer, or of a part of one.
type page string

func (f *fixture) serve(r *http.Request, status int) page {
	f.t.Helper()
	response := httptest.NewRecorder()
	f.board.ServeHTTP(response, r)
	if status != 0 && response.Code != status {
		f.t.Errorf(
			"%s %s has status %d, want %d: %s",
			r.Method,
			r.URL,
			response.Code,
			status,
			page(response.Body.String()).text(),
		)
	}
	return page(response.Body.String())
}

// get asks for a page, and checks its status unless that is 0.
func (f *fixture) get(path string, status int) page {
	f.t.Helper()
	return f.serve(withSecret(httptest.NewRequest(http.MethodGet, "http://127.0.0.1:18700"+path, nil)), status)
}

func withSecret(r *http.Request) *http.Request {
	r.Header.Set("Authorization", "Bearer "+secret)
	return r
}

func post(form string) *http.Request {
	r := httptest.NewRequest(http.MethodPost, "http://127.0.0.1:18700/act", strings.NewReader(form))
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	return withSecret(r)
}

// act sends a form. One that names a task and no version gets the task's own, as if its page had just been loaded.
func (f *fixture) act(form string, status int) page {
	f.t.Helper()
	if values, _ := url.ParseQuery(form); values.Has("task") && !values.Has("version") {
		t, _ := f.Get(f.t.Context(), values.Get("task")) // A test may mean to name one that cannot be read.
		form += "&version=" + t.DecisionVersion()
	}
	return f.serve(post(form), status)
}

// part returns the element that has an id, or "" if there is none.
func (p page) part(id string) page {
	at := regexp.MustCompile(`<(\w+)[^>]* id="` + id + `"`).FindStringSubmatchIndex(string(p))
	if at == nil {
		return ""
	}
	rest, depth := string(p[at[0]:]), 0
	for _, tag := range regexp.MustCompile(`</?`+string(p[at[2]:at[3]])+`\b[^>]*>`).FindAllStringIndex(rest, -1) {
		if depth++; rest[tag[0]+1] == '/' {
			depth -= 2
		}
		if depth == 0 {
			return page(rest[:tag[1]])
		}
	}
	return page(rest)
}

// all returns the first group of each match.
func (p page) all(pattern string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(string(p), -1) {
		found = append(found, html.UnescapeString(match[1]))
	}
	return found
}

func (p page) tasks() []string { return p.all(`id="(?:card|need)-(\w{8})"`) }

// hidden returns the hidden fields, as a browser would send them.
func (p page) hidden() string {
	form, values := url.Values{}, p.all(`type="hidden" name="\w+" value="([^"]*)"`)
	for i, name := range p.all(`type="hidden" name="(\w+)"`) {
		form.Set(name, values[i])
	}
	return form.Encode()
}

var tags = regexp.MustCompile(`<[^>]*>`)

func (p page) text() string {
	return strings.Join(strings.Fields(html.UnescapeString(tags.ReplaceAllString(string(p), ""))), " ")
}

// says checks that a page's text has each phrase, and lacks each that starts with "!".
func (f *fixture) says(p page, phrases ...string) {
	f.t.Helper()
	text := p.text()
	for _, phrase := range phrases {
		if words, lacks := strings.CutPrefix(phrase, "!"); text == "" || strings.Contains(text, words) == lacks {
			f.t.Errorf("want %q in: %s", phrase, text)
		}
	}
}

func (f *fixture) same(what string, got, want any) {
	f.t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		f.t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
