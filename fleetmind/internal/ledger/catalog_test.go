package ledger_test

import (
	"iter"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
)

// catalogOf returns a catalog that has read the store.
func catalogOf(t *testing.T, f *fixture) ledger.Catalog {
	catalog := f.Catalog()
	if cache, ok := catalog.(*ledger.Cache); ok {
		must(t, cache.Refresh(t.Context(), true, time.Minute).Err)
	}
	return catalog
}

func idsOf(t *testing.T, tasks iter.Seq2[task.Task, error]) (ids []string) {
	for found, err := range tasks {
		must(t, err)
		ids = append(ids, found.ID)
	}
	return ids
}

func TestCatalogAgreesWithEachTasksOwnView(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		random, now := rand.New(rand.NewPCG(1, 2)), time.Now().Truncate(time.Second)
		f.Now = func() time.Time { return now }
		lives := [][]task.Action{{task.Ack, task.Ship, task.Signoff, task.Merge}, {task.Ack, task.Block, task.Abandon}}
		var all []string
		for i := range 16 {
			all = append(all, f.Add(func(d *task.Draft) { d.Project = []string{"demo", "demo", "other"}[i%3] }))
		}
		random.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
		for _, id := range all {
			now = now.Add(20 * time.Hour)
			life := lives[random.IntN(2)]
			f.Do(id, life[:1+random.IntN(len(life))]...)
		}
		f.Add(func(d *task.Draft) { d.Worker = "forge-2" })
		in := ledger.Scope{Project: "demo", Worker: "forge"}
		counts, needy := ledger.Counts{Stages: map[task.Stage]int{}, Needs: map[task.Need]int{}}, []string{}
		for _, id := range all {
			if v := f.Task(id).View(now); f.Task(id).Project == "demo" {
				if counts.Stages[v.Stage]++; v.Need != "" {
					counts.Needs[v.Need]++
					needy = append(needy, id)
				}
			}
		}
		catalog := catalogOf(t, f)
		got, err := catalog.Count(t.Context(), in, now)
		must(t, err)
		same(t, "counts", got, counts)
		selection := ledger.Selection{Scope: in, Needs: task.Needs(), Now: now}
		same(
			t,
			"second page",
			idsOf(t, catalog.Select(t.Context(), selection, ledger.Page{Offset: 2, Limit: 50})),
			needy[2:],
		)
		projects, err := catalog.Projects(t.Context())
		must(t, err)
		same(t, "projects", projects, []string{"demo", "other"})
		workers, err := catalog.Workers(t.Context())
		must(t, err)
		same(t, "workers", workers, []string{"forge", "forge-2"})
	})
}

func TestSearchFindsTheStartsOfWordsAsTheyAreNow(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		tick(f)
		add := func(id, project, title string) string {
			return f.Add(func(d *task.Draft) { d.ID, d.Project, d.Title = id, project, title })
		}
		merged := f.Do(
			add("aaaa0001", "demo", "Round the Refunds, ΟΔΟΣ café"),
			task.Ack,
			task.Ship,
			task.Signoff,
			task.Merge,
		)
		moved := f.Do(add("aaaa0002", "other", "refund_total 修复登录页面"), task.Reassign)
		catalog := catalogOf(t, f)
		for query, want := range map[string][]string{
			"/REFUND": {moved, merged}, "demo/refund": {merged}, "dem/refund": nil, "/refund round": {merged}, "/efund": nil, "/re": nil,
			"/aaaa": {moved, merged}, "/aaaa0002": {moved}, "/pixel": {moved}, "/forge": {merged}, "/note on ship": {merged},
			"/登录": {moved}, "/οδός": {merged}, "/cafe": {merged}, "/CAFE\u0301": {merged}, `/"round" OR NEAR(`: nil, `/total*"`: {moved}, "/%": nil, "demo/§": nil,
		} {
			project, text, _ := strings.Cut(query, "/")
			found, total, err := catalog.Search(
				t.Context(),
				ledger.Selection{Scope: ledger.Scope{Project: project}},
				ledger.Words(text),
				ledger.Page{Limit: 10},
			)
			must(t, err)
			same(t, query, idsOf(t, found), want)
			same(t, query, total, len(want))
		}
	})
}

func TestSearchFindsSpecialLettersByTheirPlainSpellingAndBack(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		tick(f)
		special := f.Add(func(d *task.Draft) { d.Title = "Łódź, Øresund, Straße" })
		plain := f.Add(func(d *task.Draft) { d.Title = "Lodz, Oresund, Strasse" })
		catalog := catalogOf(t, f)
		for _, query := range []string{"lodz", "oresund", "strasse", "ŁÓDŹ", "øre", "straß"} {
			found, _, err := catalog.Search(
				t.Context(),
				ledger.Selection{},
				ledger.Words(query),
				ledger.Page{Limit: 10},
			)
			must(t, err)
			same(t, query, idsOf(t, found), []string{plain, special})
		}
	})
}

func TestSearchKeepsToItsWorkerStageOrNeed(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		tick(f)
		first, second, queued := f.Do(f.Add(), task.Block), f.Do(f.Add(), task.Block), f.Add()
		other := f.Add(func(d *task.Draft) { d.Worker = "forge-2" })
		catalog := catalogOf(t, f)
		for _, c := range []struct {
			selection ledger.Selection
			want      []string
		}{
			{ledger.Selection{Scope: ledger.Scope{Worker: "forge"}}, []string{queued, second, first}},
			{ledger.Selection{Stage: task.StageQueued}, []string{other, queued}},
			{ledger.Selection{Needs: []task.Need{task.NeedsAnswer}, Now: f.Now()}, []string{first, second}},
		} {
			for offset := range c.want {
				found, total, err := catalog.Search(
					t.Context(),
					c.selection,
					[]string{"forge"},
					ledger.Page{Offset: offset, Limit: 2},
				)
				must(t, err)
				same(t, "found", idsOf(t, found), c.want[offset:min(offset+2, total)])
				same(t, "total", total, len(c.want))
			}
		}
	})
}

func TestCacheFollowsAnOldTaskToItsEndAndFindsAnyByItsID(t *testing.T) {
	f, now := ledgertest.Dynamo(t), time.Now()
	f.Now = func() time.Time { return now }
	old := f.Add()
	catalog := catalogOf(t, f)
	cache, ended := catalog.(*ledger.Cache), ledger.Selection{Stage: task.StageAbandoned}
	// This takes it out of every index, as enough newer abandoned tasks would take it out of what is read.
	f.Table.Set(task.Key(f.Do(old, task.Abandon)), ledgertest.Item{"GSI2PK": {"S": "elsewhere"}})
	for _, want := range [][]string{{old}, nil} {
		must(t, cache.Refresh(t.Context(), true, time.Minute).Err)
		same(t, "abandoned", idsOf(t, catalog.Select(t.Context(), ended, ledger.Page{Limit: 10})), want)
		now = now.Add(task.StaleAfter + time.Second)
	}
	found, _, err := catalog.Search(t.Context(), ledger.Selection{}, []string{old}, ledger.Page{Limit: 10})
	must(t, err)
	same(t, "found", idsOf(t, found), []string{old})
}

func FuzzAnyTextFindsItsTask(f *testing.F) {
	for _, text := range []string{"plain words", `"a" OR -b* ^c`, "İı ß ǅ", "登录\x00\xff", "e\u0301 ²"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		l, draft := ledgertest.SQLite(t), ledgertest.Draft()
		draft.Title = text
		_, _, refused := l.Create(t.Context(), draft)
		words := ledger.Words(text)
		words = words[:min(len(words), 100)]
		if _, total, err := l.Catalog().
			Search(t.Context(), ledger.Selection{Scope: ledger.Scope{Project: "demo"}}, words, ledger.Page{Limit: 1}); err != nil ||
			total == 0 && refused == nil && len(words) > 0 {
			t.Errorf("%q found %d: %v", words, total, err)
		}
	})
}
