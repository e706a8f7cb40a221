package engine

import (
	"context"
	"time"

	"github.com/clawcrew/clawcrew/core/notice"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger/inbox"
)

// diskEvery is how often the engine looks whether the disk has room.
const diskEvery = 30 * time.Second

// watchDisk tells the chats with open tasks when the disk is full, and when it has room again.
// It posts by itself, since a receipt would have to be written to that disk.
func (e *Engine) watchDisk(ctx context.Context) {
	for inbox.Sleep(ctx, diskEvery) {
		if e.DiskIsFull() {
			e.seeFullDiskThrough(ctx)
		}
	}
}

func (e *Engine) seeFullDiskThrough(ctx context.Context) {
	since := time.Now()
	e.log.Error("the disk with the gateway's state is full; make room", "folder", string(e.dir))
	told := map[task.Route]bool{}
	for full := true; full; full = e.DiskIsFull() {
		for _, to := range e.chatsWithOpenTasks(ctx) {
			if !told[to] {
				told[to] = e.postNow(ctx, to, notice.DiskFull(string(e.dir)))
			}
		}
		if !inbox.Sleep(ctx, diskEvery) {
			return
		}
	}

	// A chat that could not be found or reached meanwhile hears of it now.
	for _, to := range e.chatsWithOpenTasks(ctx) {
		told[to] = true
	}
	for to := range told {
		e.postNow(ctx, to, notice.DiskWasFull(since))
	}
}

// chatsWithOpenTasks returns those that the ledger can name now, and the team's home chat. Some may come twice.
func (e *Engine) chatsWithOpenTasks(ctx context.Context) (chats []task.Route) {
	if home := e.ledger.Team.Home; home != nil {
		chats = append(chats, *home)
	}
	open := []task.Status{task.Delegated, task.Accepted, task.Blocked, task.Shipped}
	for t, err := range e.ledger.Each(ctx, ledger.Query{Statuses: open}) {
		if err != nil {
			break // The next look may find the rest.
		}
		to, routed := t.Route()
		if routed && t.Open() && !t.Stale(e.ledger.Now()) {
			chats = append(chats, to)
		}
	}
	return chats
}

func (e *Engine) postNow(ctx context.Context, to task.Route, message string) (posted bool) {
	_, err := e.chat.Post(ctx, to, message)
	if err != nil {
		e.log.Warn("could not tell a chat of the full disk", "error", err)
	}
	return err == nil
}
