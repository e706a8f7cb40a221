package natsbus_test

import (
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/clawcrew/clawcrew/fleetmind/internal/notify/natsbus"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/natsd"
)

// allowing lets the user "u" subscribe to some subjects, and "other" do anything.
func allowing(subjects ...string) func(*server.Options) {
	return func(o *server.Options) {
		permissions := &server.Permissions{Subscribe: &server.SubjectPermission{Allow: subjects}}
		o.Users = []*server.User{
			{Username: "u", Password: "pw", Permissions: permissions},
			{Username: "other", Password: "pw"},
		}
	}
}

func as(user string, s *natsd.Server) *natsbus.Bus {
	return &natsbus.Bus{
		Servers: []string{strings.Replace(s.URL, "//", "//"+user+":pw@", 1)},
		Prefix:  "p",
		Redial:  10 * time.Millisecond,
	}
}

// cluster returns two servers, and a listener whose config names only the first.
func cluster(t *testing.T) (first, second *natsd.Server, l *listener) {
	first, second, err := natsd.Cluster(allowing("p.>"))
	must(t, err)
	t.Cleanup(first.Stop)
	t.Cleanup(second.Stop)
	until(t, "the cluster", func() bool { return first.Members(nats.UserInfo("other", "pw")) == 2 })
	l = listen(t, as("u", first), "forge")
	until(t, "the subscription", func() bool { return l.sweeps.Load() == 1 })
	return first, second, l
}

// hears publishes until the listener hears, since a route takes a moment to learn of a subscription.
func hears(t *testing.T, l *listener, from *natsbus.Bus) {
	t.Helper()
	before := l.rings.Load()
	until(t, "an event", func() bool {
		must(t, from.Publish(t.Context(), event))
		return l.rings.Load() > before
	})
}

func TestServiceMovesToAMemberThatItsConfigDoesNotName(t *testing.T) {
	first, second, l := cluster(t)
	first.Stop()
	until(t, "a sweep on the other server", func() bool { return l.sweeps.Load() == 2 })
	hears(t, l, as("u", first)) // Its own events get out too.
	hears(t, l, as("other", second))
}

func TestServiceHearsAgainOnceAPermissionIsRestored(t *testing.T) {
	first, second, l := cluster(t)
	for round := range 2 {
		must(t, first.Reload(allowing("elsewhere")))
		until(
			t,
			"a warning for each subject",
			func() bool { return l.log.Count("refuses a subscription") == 2*(round+1) },
		)
		swept := l.sweeps.Load()
		must(t, first.Reload(allowing("p.>")))
		until(t, "both subscriptions, and a sweep for what was missed", func() bool {
			return first.Heard("p.delegation.forge") && first.Heard("p.wake.forge") && l.sweeps.Load() > swept &&
				strings.HasSuffix(l.log.String(), "p.delegation.forge p.wake.forge\"\n")
		})
		hears(t, l, as("other", second))
	}
	if l.log.Count("out of reach") > 0 {
		t.Errorf("the connection was lost: %s", &l.log)
	}
}

func TestServiceHearsAgainOnceItsUserIsRestored(t *testing.T) {
	s, _ := serve(t, allowing("p.>"))
	l := listen(t, as("u", s), "forge")
	until(t, "the subscription", func() bool { return l.sweeps.Load() == 1 })
	must(t, s.Reload(func(o *server.Options) { o.Users = o.Users[1:] }))
	until(t, "the warning", func() bool { return l.log.Count("out of reach") > 0 })
	must(t, s.Reload(allowing("p.>")))
	until(t, "a sweep", func() bool { return l.sweeps.Load() > 1 })
	hears(t, l, as("other", s))
}
