package faultrun

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/clawcrew/clawcrew/core/outbox"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/agent"
	"github.com/clawcrew/clawcrew/fleetmind/internal/engine"
	"github.com/clawcrew/clawcrew/fleetmind/internal/notify"
	"github.com/clawcrew/clawcrew/fleetmind/internal/project"
	"github.com/clawcrew/clawcrew/fleetmind/internal/taskgit"
)

var workers = []string{"builder", "tester"}

// seats are the relays, by the worker that each serves. Two race for one
// worker's tasks, and the last two are the PM's.
var seats = []string{workers[0], workers[0], workers[1], "", ""}

// relayVariable makes a copy of the program a relay.
const relayVariable = "FAULTRUN_RELAY"

// orders tell a relay what it is. Life counts the relays that the run has started, this one included.
type orders struct {
	World      world
	Seat, Life int
}

// ServeRelay returns at once, unless this process is a relay of a run. Then it
// serves until it is killed or the run has gone, and exits.
func ServeRelay() {
	text, isRelay := os.LookupEnv(relayVariable)
	if !isRelay {
		return
	}
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin) // It ends with the run.
		os.Exit(0)
	}()
	err := serveRelay(context.Background(), text)
	fmt.Fprintln(os.Stderr, "relay:", err)
	os.Exit(1)
}

// serveRelay runs one of the plugin's own services, with its waits cut short. It returns only with an error.
func serveRelay(ctx context.Context, encodedOrders string) error {
	var o orders
	if err := json.Unmarshal([]byte(encodedOrders), &o); err != nil {
		return fmt.Errorf("read %s: %w", relayVariable, err)
	}
	me, err := o.World.join(fmt.Sprint("relay-", o.Life), uint64(o.Life))
	if err != nil {
		return err
	}
	r := relay{member: me, seat: o.Seat}
	if worker := seats[o.Seat]; worker != "" {
		err = r.serveWorker(ctx, worker)
	} else {
		r.servePM(ctx)
	}
	return errors.Join(errors.New("stopped by itself"), err)
}

// relay is a process that runs one service.
type relay struct {
	*member
	seat int
}

var quickBackoff = task.Backoff{First: 100 * time.Millisecond, Max: time.Second}

func (r relay) lease() time.Duration { return 3 * r.beat() }

func (r relay) host() hostClient { return hostClient{url: r.Host, seat: r.seat} }

func (r relay) chat() *notify.Chat {
	chat := notify.NewChat(r.host())
	chat.Timeout = r.lease() / 2
	chat.Gap = 0
	return chat
}

func (r relay) serveWorker(ctx context.Context, worker string) error {
	dir := r.gateway(r.seat)
	meter, err := dir.Meter()
	if err != nil {
		return err
	}
	l := r.ledger()
	l.Capture = taskgit.Capturer(string(dir), &l.Team)
	e := engine.New(l, &agent.Runner{Host: r.host(), Dir: dir, Meter: meter, Log: l.Log}, r.chat())
	e.Agents = map[string]string{worker: worker}
	e.Projects = map[string]*project.Project{codeProject: r.project(r.seat)}
	e.SweepEvery = r.beat()
	e.Retry = quickBackoff
	e.Run.Lease = r.lease()
	e.Run.Backoff = quickBackoff
	l.Changed = e.Changed
	bus := r.bus()
	go bus.Listen(ctx, outbox.WorkerSubjects(bus.Prefix, worker), e, l.Log)
	return e.Serve(ctx)
}

func (r relay) servePM(ctx context.Context) {
	l := r.ledger()
	service := notify.New(l, r.chat())
	service.SweepEvery = r.beat()
	service.Lease = r.lease()
	service.Backoff = quickBackoff
	bus := r.bus()
	go bus.Listen(ctx, outbox.PMSubjects(bus.Prefix), service, l.Log)
	service.Serve(ctx)
}
