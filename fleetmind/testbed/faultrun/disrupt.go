package faultrun

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/clawcrew/clawcrew/fleetmind/testbed/natsd"
)

// disrupt keeps the relays running until ctx ends. About once a beat it kills
// one with SIGKILL and starts another in its seat, or takes NATS down for a moment.
func (w world) disrupt(ctx context.Context, m *member, bus *natsd.Server) (err error) {
	relays := &fleet{world: w, running: make([]*exec.Cmd, len(seats))}
	defer func() {
		for seat := range seats {
			err = errors.Join(err, relays.kill(seat))
		}
	}()
	for turn := 1; ; turn++ {
		if err := relays.fillSeats(); err != nil {
			return err
		}
		aboutABeat := w.beat() * time.Duration(500+m.roll(1000)) / 1000
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(aboutABeat):
		}
		if m.stalled.Load() > 0 {
			continue
		}
		if turn%4 == 2 {
			m.note(record{Kind: struck, What: "NATS restarts"})
			bus.Stop()
			time.Sleep(300 * time.Millisecond)
			err = bus.Resume()
		} else {
			m.note(record{Kind: struck, What: "relays killed"})
			err = relays.kill(m.roll(len(seats)))
		}
		if err != nil {
			return err
		}
	}
}

// fleet holds the relays' processes.
type fleet struct {
	world world
	// running has the process in each seat, or nil.
	running []*exec.Cmd
	started int
}

func (f *fleet) fillSeats() error {
	for seat := range seats {
		if f.running[seat] != nil {
			continue
		}
		f.started++
		process, err := startRelay(orders{World: f.world, Seat: seat, Life: f.started})
		if err != nil {
			return fmt.Errorf("start a relay: %w", err)
		}
		f.running[seat] = process
	}
	return nil
}

// kill empties a seat. It is an error if the relay there had ended by itself.
func (f *fleet) kill(seat int) error {
	process := f.running[seat]
	if process == nil {
		return nil
	}
	f.running[seat] = nil
	_ = process.Process.Kill() // Wait tells if it had ended already.
	ending := process.Wait()
	if process.ProcessState.Exited() {
		return fmt.Errorf("a relay ended by itself: %w", ending)
	}
	return nil
}

// startRelay starts a copy of this program, which ServeRelay makes into a relay.
func startRelay(o orders) (*exec.Cmd, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(o)
	if err != nil {
		return nil, err
	}
	process := exec.Command(self)
	process.Env = append(os.Environ(), relayVariable+"="+string(encoded))
	process.Stderr = os.Stderr
	// Nothing is written to the pipe. When it closes, the relay knows that the run has gone.
	if _, err := process.StdinPipe(); err != nil {
		return nil, err
	}
	if err := process.Start(); err != nil {
		return nil, err
	}
	return process, nil
}
