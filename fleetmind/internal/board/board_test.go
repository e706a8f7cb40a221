package board

import (
	"flag"
	"fmt"
	"html"
	"image/png"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/fleetmind/internal/sqlite"
)

var screenshot = flag.String("screenshot", "", "write the manual's picture of the board to this absolute path")

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type fixture struct {
	*ledger.Ledger
	t   *testing.T
	now time.Time
}

// add creates a task some time ago, and moves it. A move is an action, with a note after a colon.
func (f *fixture) add(id, project, title string, ago time.Duration, moves ...string) {
	l := ledger.New(f.Store, f.Log)
	clock := f.now.Add(-ago)
	l.Now = func() time.Time { return clock }
	_, _, err := l.Create(f.t.Context(), task.Draft{
		ID: id, Project: project, Title: title, Worker: "builder", DelegatedBy: "planner", DefinitionOfDone: "The tests pass, and the manual says so.",
	})
	for _, text := range moves {
		action, note, _ := strings.Cut(text, ":")
		move := task.Move{Action: task.Action(action), Note: note, By: "reviewer"}
		if move.Action == task.Ack || move.Action == task.Ship || move.Action == task.Block {
			move.By, move.Worker = "", "builder"
		}
		clock = clock.Add(ago / 10)
		must(l.Move(f.t.Context(), id, move))
	}
	for _, r := range must(l.Outbox(f.t.Context())) {
		if r.TaskID == id {
			must(l.UpdateReceipt(f.t.Context(), r, func(r task.Receipt) task.Receipt {
				if r.Event == task.Block {
					return r.Shelved("no route to a conversation", clock)
				}
				return r.Sent(clock)
			}))
		}
	}
	must(0, err)
}

func sample(t *testing.T) *fixture {
	f := &fixture{ledger.New(sqlite.New(filepath.Join(t.TempDir(), "ledger.db")), slog.New(slog.DiscardHandler)), t, time.Date(2030, 3, 4, 15, 0, 0, 0, time.UTC)}
	f.Now = func() time.Time { return f.now }
	t.Cleanup(func() { must(0, f.Close()) })
	f.add("1a7c03e9", "billing", "Add a retry to the invoice job", 4*time.Minute)
	f.add("2b90d4f1", "site", "Shrink the landing page's images", 50*time.Minute, "ack")
	f.add("3c55e8a0", "billing", "Move tax rates out of the code", 10*24*time.Hour, "ack")
	f.add("4d21b6c7", "site", "Fix the search box on phones", 3*time.Hour, "ack", "ship:Wider box", "rework:It still overflows at 320 px", "ship:Wraps at every width")
	f.add("5e08f9b2", "billing", "Round refunds as the bank does", 9*time.Hour, "ack", "ship", "signoff")
	f.add("6f43a1d5", "billing", "Rotate the payment keys", 2*time.Hour, "ack", "block:Needs access to the vault")
	f.add("7a6e2c48", "site", "Write the release notes", 30*24*time.Hour, "ack", "ship", "signoff", "merge")
	f.add("8b17d0e3", "site", "Try another font", 48*time.Hour, "abandon")
	return f
}

func get(handler http.Handler, method, url string) (status int, body string) {
	response := httptest.NewRecorder()
	handler.ServeHTTP(response, httptest.NewRequest(method, url, nil))
	return response.Code, response.Body.String()
}

// part is the element that has an id, up to the first end of a section or article.
func part(page, id string) string {
	_, rest, _ := strings.Cut(page, `id="`+id+`"`)
	rest, _, _ = strings.Cut(rest, "</section>")
	rest, _, _ = strings.Cut(rest, "</article>")
	return rest
}

// browse opens a page in Chromium, and returns what that prints.
func browse(t *testing.T, url string, flags ...string) string {
	t.Helper()
	browser := strings.TrimSpace(string(must(exec.Command("sh", "-c", "command -v chromium || go run ../../../tools fetch chromium").Output())))
	flags = append(flags, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--user-data-dir="+t.TempDir())
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox") // Chromium will not start as root without it.
	}
	return string(must(exec.CommandContext(t.Context(), browser, append(flags, url)...).Output()))
}

func TestEachStatusHasItsColumnAndTroubleComesFirst(t *testing.T) {
	_, page := get(New(sample(t).Ledger), "GET", "http://localhost/?task=4d21b6c7")
	for id, want := range map[string]string{
		"delegated": "1a7c03e9", "accepted": "2b90d4f1", "shipped": "Wraps at every width", "signed_off": "5e08f9b2",
		"blocked": "Needs access to the vault", "merged": "7a6e2c48", "abandoned": "8b17d0e3",
		"stuck": "no route", "stale": "3c55e8a0", "task": "<td>rework</td><td>reviewer</td><td>It still overflows at 320 px</td>",
	} {
		if !strings.Contains(part(page, id), want) {
			t.Errorf("#%s lacks %q: %s", id, want, part(page, id))
		}
	}
	if columns := strings.Index(page, `class="columns"`); strings.Index(page, `id="stale"`) > columns || strings.Contains(part(page, "stale"), "7a6e2c48") {
		t.Error("trouble is below the columns, or a merged task counts as stale")
	}
}

func TestProjectFilterNarrowsColumnsAndTrouble(t *testing.T) {
	_, page := get(New(sample(t).Ledger), "GET", "http://127.0.0.1:9/?project=site")
	if !strings.Contains(page, `href="/?project=site&amp;task=2b90d4f1"`) || strings.Contains(page, "billing") || strings.Contains(page, "trouble") {
		t.Error(page)
	}
}

func TestLongColumnSaysThatThereIsMore(t *testing.T) {
	f := sample(t)
	for i := range columnSize {
		f.add(fmt.Sprintf("%08x", i), "site", "more", time.Minute)
	}
	_, page := get(New(f.Ledger), "GET", "http://localhost/")
	if column := part(page, "delegated"); strings.Count(column, `class="card`) != columnSize || !strings.Contains(column, "50+") {
		t.Error(column)
	}
}

func TestOnlyReadsFromThisMachineAreAnswered(t *testing.T) {
	board := New(sample(t).Ledger)
	for request, want := range map[string]int{
		"GET http://[::1]:8/": 200, "GET http://localhost:8/board.js": 200, "GET http://localhost/?task=ffffffff": 404,
		"GET http://rebound.example/": 403, "GET http://localhost.rebound.example/": 403, "GET http://127.0.0.1.rebound.example/board.js": 403,
		"POST http://localhost/": 405, "GET http://localhost/assets/page.html": 404,
	} {
		method, url, _ := strings.Cut(request, " ")
		if status, body := get(board, method, url); status != want || want == 403 && strings.Contains(body, "1a7c03e9") {
			t.Errorf("%s: %d, want %d", request, status, want)
		}
	}
}

func TestLedgerThatCannotBeReadIsSaidOnThePage(t *testing.T) {
	folder := ledger.New(sqlite.New(t.TempDir()), slog.New(slog.DiscardHandler))
	if status, page := get(New(folder), "GET", "http://localhost/"); status != 503 || !strings.Contains(page, `class="trouble" role="alert"`) {
		t.Error(status, page)
	}
}

func TestBrowserRefreshesByItselfAndShowsHTMLAsText(t *testing.T) {
	const title = `<img src=x onerror="document.title='run'"><script>document.title='run'</script></main>`
	f := sample(t)
	f.add("9c000001", `"><b>`, title, time.Minute, "ack", "block:"+title)
	board := New(f.Ledger)
	var once sync.Once
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		board.ServeHTTP(w, r)
		once.Do(func() { f.add("9c000002", "site", title, time.Second) }) // After the first page is made.
	}))
	defer server.Close()
	page := browse(t, server.URL+"/?task=9c000001", "--dump-dom", "--virtual-time-budget=12000")
	for _, id := range []string{"delegated", "blocked", "task"} {
		if !strings.Contains(html.UnescapeString(part(page, id)), title) {
			t.Errorf("#%s does not show the title: %s", id, part(page, id))
		}
	}
	if strings.Contains(page, "<img") || strings.Contains(page, "<b>") || !strings.Contains(page, "<title>FleetMind board</title>") {
		t.Errorf("text became markup: %s", page)
	}
}

func TestBrowserFollowsLightAndDark(t *testing.T) {
	server := httptest.NewServer(New(sample(t).Ledger))
	defer server.Close()
	for scheme, light := range []bool{false, true} {
		path := filepath.Join(t.TempDir(), "board.png")
		if light && *screenshot != "" {
			path = *screenshot
		}
		browse(t, server.URL+"/?task=4d21b6c7", "--screenshot="+path, "--window-size=1360,760", fmt.Sprint("--blink-settings=preferredColorScheme=", scheme))
		file := must(os.Open(path))
		_, green, _, _ := must(png.Decode(file)).At(2, 2).RGBA()
		must(0, file.Close())
		if want := map[bool]uint32{true: 0xf5, false: 0x17}[light]; green>>8 != want {
			t.Errorf("light=%v: the page's green is %#x, want %#x", light, green>>8, want)
		}
	}
}
