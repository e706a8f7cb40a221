package task_test

import (
	"regexp"
	"testing"

	"github.com/clawcrew/clawcrew/core/task"
)

func TestRouteIsTheContextThenThePermalinkThenNothing(t *testing.T) {
	const link = "https://example.slack.com/archives/C0PLAN/p1700000000000100"
	chat := task.Route{Provider: "telegram", Conversation: "7"}
	thread := func(ts string) task.Route { return task.Route{Provider: "slack", Conversation: "C0PLAN", Thread: ts} }
	for _, c := range []struct {
		record task.Record
		want   task.Route
	}{
		{task.Record{Permalink: link, Context: &task.DeliveryContext{Route: chat}}, chat},
		{task.Record{Permalink: link, Context: &task.DeliveryContext{}}, thread("1700000000.000100")},
		{task.Record{Permalink: link + "?thread_ts=1600000000.000200&cid=C0PLAN"}, thread("1600000000.000200")},
		{task.Record{Permalink: link + "?thread_ts=junk"}, thread("1700000000.000100")},
		{task.Record{Permalink: " <" + link + ">\n"}, thread("1700000000.000100")},
		{task.Record{Permalink: "https://example.slack.com/archives/C0PLAN"}, task.Route{}},
		{task.Record{}, task.Route{}},
	} {
		got, ok := (&task.Task{Record: c.record}).Route()
		same(t, c.record.Permalink, []any{got, ok}, []any{c.want, c.want != task.Route{}})
	}
}

func FuzzPermalink(f *testing.F) {
	f.Add("https://example.slack.com/archives/C0PLAN/p1700000000000100?thread_ts=1.000001")
	sound := regexp.MustCompile(`^[A-Z0-9]+ \d+\.\d{6}$`)
	f.Fuzz(func(t *testing.T, link string) {
		linked := task.Task{Record: task.Record{Permalink: link}}
		route, ok := linked.Route()
		if ok && !sound.MatchString(route.Conversation+" "+route.Thread) {
			t.Errorf("got %+v", route)
		}
	})
}
