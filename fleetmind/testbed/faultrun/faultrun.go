// Package faultrun drives tasks through real relay processes while things break
// around them, and then checks that nothing was lost.
//
// The seed fixes the stream of choices that each process draws its faults from.
// It cannot fix how processes interleave, so two runs are alike and not equal.
package faultrun

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/clawcrew/clawcrew/core/outbox"
	"github.com/clawcrew/clawcrew/core/roster"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger/dynamo"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger/sqlite"
	"github.com/clawcrew/clawcrew/fleetmind/internal/notify/natsbus"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/moto"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/natsd"
)

// Options describe a run.
type Options struct {
	// Store is "sqlite" or "dynamodb".
	Store string
	Tasks int
	Seed  uint64
	// Unconditional plants a bug for the run to find: a write that loses a race goes through anyway.
	Unconditional bool
	// Unchecked plants another: the project in a repository has no checks.
	Unchecked bool
	// Progress, if set, is told how many tasks have ended.
	Progress func(done int) `json:"-"`
}

// world is what every process of a run is told.
type world struct {
	Options
	// First and End are the numbers of its first task, and of the one after its last.
	First, End      int
	Dir, NATS, Host string
}

const table = "faultrun"

// beat is how often a run sweeps, polls and breaks something. moto answers one
// request at a time, and at a quicker beat it would do nothing but sweeps.
func (o Options) beat() time.Duration {
	if o.Store == "dynamodb" {
		return 2 * time.Second
	}
	return time.Second
}

// Run makes one run. An error means that it could not be made; what it found is in the report.
// The program must call [ServeRelay] first thing, because the relays are copies of it.
func Run(ctx context.Context, options Options) (*Report, error) {
	report := &Report{Options: options, Faults: map[string]int{}}
	perLedger := options.Tasks
	if options.Store == "dynamodb" {
		perLedger = 50 // moto copies the whole table for each transaction, and keeps every copy.
	}
	for first := 0; first < options.Tasks; first += perLedger {
		w := world{Options: options, First: first, End: min(first+perLedger, options.Tasks)}
		if err := w.run(ctx, report); err != nil {
			return nil, err
		}
	}
	return report, nil
}

// run sees the world's tasks through on a new ledger, and adds what it finds to the report.
func (w world) run(ctx context.Context, report *Report) error {
	dir, err := os.MkdirTemp("", "faultrun-")
	if err != nil {
		return err
	}
	violationsBefore := len(report.Violations)
	defer func() {
		planted := w.Unconditional || w.Unchecked
		if len(report.Violations) > violationsBefore && !planted {
			report.Kept = append(report.Kept, dir)
			return
		}
		_ = os.RemoveAll(dir) // It lies in the temporary folder.
	}()
	bus, err := natsd.Start()
	if err != nil {
		return err
	}
	defer bus.Stop()
	w.Dir = dir
	w.NATS = bus.URL
	me, err := w.join("driver", 0)
	if err != nil {
		return err
	}
	defer me.Close()
	defer me.log.Close()
	if w.Store == "dynamodb" {
		stop, err := me.startDynamoDB(ctx)
		if err != nil {
			return err
		}
		defer stop()
	}
	if err := w.makeRepositories(ctx); err != nil {
		return err
	}
	l := me.ledger()
	defer l.Close()
	host := newHost(ctx, me, l)
	defer host.close()
	w.Host = host.URL

	began := time.Now()
	relays, stopRelays := context.WithCancel(ctx)
	broken := make(chan error, 1)
	go func() { broken <- w.disrupt(relays, me, bus) }()
	driver := &driver{member: me, ledger: l, host: host}
	driver.drive(ctx)
	stopRelays()
	if err := <-broken; err != nil {
		return fmt.Errorf("keep the relays running: %w", err)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	host.close()
	report.Took += time.Since(began)
	return w.verify(ctx, report)
}

// member is one process's part in a run.
type member struct {
	world
	*journal
	// log takes what the process's services log.
	log  *os.File
	mu   sync.Mutex
	dice *rand.Rand
	// stalled counts the tasks that have stood still for a while. No relay is killed while there is one.
	stalled atomic.Int64
}

// join gives a process its journal, and its own stream of the run's random choices.
func (w world) join(name string, stream uint64) (*member, error) {
	journal, err := openJournal(filepath.Join(w.Dir, name+".jsonl"))
	if err != nil {
		return nil, fmt.Errorf("open the journal of %s: %w", name, err)
	}
	log, err := os.Create(filepath.Join(w.Dir, name+".log"))
	if err != nil {
		return nil, fmt.Errorf("open the log of %s: %w", name, err)
	}
	dice := rand.New(rand.NewPCG(w.Seed, uint64(w.First)<<32+stream))
	return &member{world: w, journal: journal, log: log, dice: dice}, nil
}

// roll returns a number below n.
func (m *member) roll(n int) int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.dice.IntN(n)
}

// strikes decides whether a fault happens, and counts it if so.
func (m *member) strikes(fault string, percent int) bool {
	if m.roll(100) >= percent {
		return false
	}
	m.note(record{Kind: struck, What: fault})
	return true
}

// store returns the run's store, with no fault in the way.
func (w world) store() ledger.Store {
	if w.Store == "dynamodb" {
		return dynamo.New(table, moto.Region)
	}
	return sqlite.New(filepath.Join(w.Dir, "ledger.db"))
}

func (w world) bus() *natsbus.Bus {
	return &natsbus.Bus{Servers: []string{w.NATS}, Prefix: "fleetmind", Redial: 100 * time.Millisecond}
}

// ledger returns the run's ledger, with faults in its writes and its events.
func (m *member) ledger() *ledger.Ledger {
	l := ledger.New(&flakyStore{Store: m.store(), member: m}, slog.New(slog.NewJSONHandler(m.log, nil)))
	l.Team.Projects = map[string]roster.Project{codeProject: {Repo: m.origin()}}
	l.Announce = func(ctx context.Context, event outbox.BusEvent) error {
		if m.strikes("events dropped", 20) {
			return nil
		}
		if m.strikes("events repeated", 20) {
			if err := m.bus().Publish(ctx, event); err != nil {
				return err
			}
		}
		return m.bus().Publish(ctx, event)
	}
	return l
}

// startDynamoDB points this process and its children at moto, behind a proxy
// whose faults the AWS client sees for itself.
func (m *member) startDynamoDB(ctx context.Context) (stop func(), err error) {
	server, err := moto.Start(ctx)
	if err != nil {
		return nil, err
	}
	proxy := server.Proxy()
	stop = func() {
		proxy.Close()
		server.Close()
	}
	if err := proxy.Setenv(); err != nil {
		stop()
		return nil, fmt.Errorf("point AWS clients at moto: %w", err)
	}
	if _, err := dynamo.New(table, moto.Region).CreateTable(ctx); err != nil {
		stop()
		return nil, fmt.Errorf("making the table: %w", err)
	}
	proxy.Inject(table, func(r moto.Request) moto.Fault {
		switch {
		case !r.Writes():
			return moto.None
		case m.strikes("HTTP writes throttled", 5):
			return moto.Throttle
		case m.strikes("HTTP writes in conflict", 3):
			return moto.Conflict
		case m.strikes("HTTP replies lost", 4):
			return moto.LoseReply
		}
		return moto.None
	})
	return stop, nil
}
