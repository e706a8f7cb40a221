package chat_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/clawcrew/clawcrew/core/chat"
	"github.com/clawcrew/clawcrew/core/task"
)

func TestEveryCommandOfAPersonsTakesItsIdsAndItsWords(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		row := rapid.SampledFrom(task.Commands(task.AsApprover)).Draw(t, "command")
		ids := rapid.SliceOfNDistinct(rapid.StringMatching(`[0-9a-f]{8}`), 1, 5, rapid.ID).Draw(t, "ids")
		note := rapid.StringMatching(`[g-l]{1,9}( [g-l]{1,9}){0,3}`).Draw(t, "note")
		args := strings.ToUpper(strings.Join(ids, rapid.SampledFrom([]string{",", ", ", " , "}).Draw(t, "comma")))
		if row.TakesNewWorker() {
			args += " pixel"
		}
		noTask := func(string) *task.Task { return nil }
		requests, err := chat.Requests(chat.CommandFor(string(row.Action)), args+" "+note, noTask)
		same := slices.EqualFunc(requests, ids, func(r chat.Request, id string) bool {
			return r.ID == id && r.Action == row.Action && r.Note == note && (r.To == "pixel") == row.TakesNewWorker()
		})
		if err != nil || !same ||
			!strings.Contains("\n"+strings.Join(chat.MoveUsage(), "\n"), "\n"+string(row.Action)+" ID") {
			t.Fatal(requests, err)
		}
	})
}
