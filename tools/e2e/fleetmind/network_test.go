package fleetmind

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/tools/e2e/suite"
	"github.com/clawcrew/clawcrew/tools/internal/standin"
)

// playProxy gives the gateway's user a proxy of their own that answers for every host, so that no name is resolved.
func playProxy(t *testing.T, r rig) {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, q *http.Request) {
		fmt.Fprint(w, "greetings from ", q.Host)
	}))
	t.Cleanup(proxy.Close)
	settings := filepath.Join(r.Dir, "home", ".npmrc")
	suite.Must(t, os.WriteFile(settings, []byte("proxy="+proxy.URL+"\n"), 0o600))
	t.Cleanup(func() { suite.Must(t, os.Remove(settings)) })
}

func buttonAllowsAHost(t *testing.T, r rig) {
	playProxy(t, r)
	id, phone := task.IDForKey("rates"), phones[7]
	host := strings.Repeat("very.", 12) + "long.rates.test" // No button has room for it.
	get := func(host string) standin.Reply {
		return shell(`perl -MHTTP::Tiny -e 'print HTTP::Tiny->new->get(shift)->{content}' http://` + host)
	}
	block := use("block", args{"taskId": id, "worker": "forge", "reason": "I need https://" + host + "/today"})
	r.Model.Script(delegated(id), get(host), standin.UseDeferred("web_fetch", args{"url": "http://other.test"}), block)
	r.Model.Script(id+" has been unblocked", get(host), get("other.test"))
	r.ask(phone, args{"key": "rates", "project": "walls", "worker": "forge"})

	post := r.post(&r.Telegram.Posts, "is blocked on task "+id)
	suite.Holds(t, post.Text, "<code>"+host+"</code>, <code>other.test</code>", "<code>https://"+host+"/today</code>")
	if strings.Contains(post.Text, "href") {
		t.Errorf("the message has a link: %s", post.Text)
	}
	if !r.Telegram.Press(phone, post, "Allow") {
		t.Fatalf("no Allow under %+v", post)
	}
	r.post(&r.Telegram.Posts, id, "may now reach")
	results := r.results(id+" has been unblocked", 2)
	suite.Holds(t, results[0], "greetings from "+host)
	suite.Holds(t, results[1], "The network is closed to")
	r.cli("task", "abandon", "--task-id", id)
}
