package faultrun

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/clawcrew/clawcrew/core/outbox"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/agent"
	"github.com/clawcrew/clawcrew/fleetmind/internal/engine"
	"github.com/clawcrew/clawcrew/fleetmind/internal/notify"
	"github.com/clawcrew/clawcrew/fleetmind/internal/project"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/natsd"
)

var workers = []string{"builder", "tester"}

// seats are the relays, by the worker that each serves. Two race for one
// worker's tasks, and the last two are the PM's.
var seats = []string{workers[0], workers[0], workers[1], "", ""}

// relayVariable makes a copy of the program a relay.
const relayVariable = "FAULTRUN_RELAY"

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
	var o orders
	err := json.Unmarshal([]byte(text), &o)
	if err == nil {
		err = o.serve(context.Background())
	}
	fmt.Fprintln(os.Stderr, "relay:", err)
	os.Exit(1)
}

// serve runs one of the plugin's own services, with its waits cut short.
func (o orders) serve(ctx context.Context) error {
	me, err := o.World.join(fmt.Sprint("relay-", o.Life), uint64(o.Life))
	if err != nil {
		return err
	}
	l, bus, host := me.ledger(), me.bus(), hostClient{o.World.Host, o.Seat}
	sweep, lease := o.World.beat(), 3*o.World.beat()
	backoff := task.Backoff{First: 100 * time.Millisecond, Max: time.Second}
	chat := notify.NewChat(host)
	chat.Timeout, chat.Gap = lease/2, 0
	if worker := seats[o.Seat]; worker != "" {
		dir := o.World.gateway(o.Seat)
		l.Home = string(dir)
		meter, err := dir.Meter()
		if err != nil {
			return err
		}
		e := engine.New(l, &agent.Runner{Host: host, Dir: dir, Meter: meter, Log: l.Log}, chat)
		e.Agents, e.Projects = map[string]string{
			worker: worker,
		}, map[string]*project.Project{
			codeProject: o.World.project(o.Seat),
		}
		e.SweepEvery, e.Run.Lease, e.Run.Backoff, e.Retry, l.Changed = sweep, lease, backoff, backoff, e.Changed
		go bus.Listen(ctx, outbox.WorkerSubjects(bus.Prefix, worker), e, l.Log)
		if err := e.Serve(ctx); err != nil {
			return err
		}
	} else {
		p := notify.New(l, chat)
		p.SweepEvery, p.Lease, p.Backoff = sweep, lease, backoff
		go bus.Listen(ctx, outbox.PMSubjects(bus.Prefix), p, l.Log)
		p.Serve(ctx)
	}
	return errors.New("stopped by itself")
}

// disrupt keeps the relays running until ctx ends. About once a beat it kills
// one with SIGKILL and starts another in its seat, or takes NATS down for a moment.
func (w world) disrupt(ctx context.Context, m *member, bus *natsd.Server) (err error) {
	running, lives := make([]*exec.Cmd, len(seats)), 0
	kill := func(seat int) error {
		cmd := running[seat]
		if running[seat] = nil; cmd == nil {
			return nil
		}
		_ = cmd.Process.Kill() // Wait tells if it had ended already.
		if failure := cmd.Wait(); cmd.ProcessState.Exited() {
			return fmt.Errorf("a relay ended by itself: %w", failure)
		}
		return nil
	}
	defer func() {
		for seat := range seats {
			err = errors.Join(err, kill(seat))
		}
	}()
	for turn := 1; err == nil; turn++ {
		for seat := range seats {
			if running[seat] == nil && err == nil {
				lives++
				running[seat], err = start(orders{w, seat, lives})
			}
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(w.beat() * time.Duration(500+m.roll(1000)) / 1000):
		}
		if turn%4 == 2 {
			m.note(record{Kind: struck, What: "NATS restarts"})
			bus.Stop()
			time.Sleep(300 * time.Millisecond)
			err = errors.Join(err, bus.Resume())
		} else {
			m.note(record{Kind: struck, What: "relays killed"})
			err = errors.Join(err, kill(m.roll(len(seats))))
		}
	}
	return err
}

func start(o orders) (*exec.Cmd, error) {
	self, selfErr := os.Executable()
	text, textErr := json.Marshal(o)
	cmd := exec.Command(self)
	cmd.Env, cmd.Stderr = append(os.Environ(), relayVariable+"="+string(text)), os.Stderr
	_, pipeErr := cmd.StdinPipe()
	if err := errors.Join(selfErr, textErr, pipeErr); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return cmd, nil
}
