package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/fleetmind/internal/chatroute"
	"github.com/clawcrew/clawcrew/fleetmind/internal/engine/dispatch"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger/inbox"
)

const (
	// maxReply keeps a posted reply to a few messages.
	maxReply = 12_000
	// threadWithin is how long a wake waits for its thread to be opened, if no other post is ahead of it.
	threadWithin = 10 * time.Second
)

// greet posts that the worker has the task. In a home channel that message opens
// the worker's thread, and only then does the wake wait for it. No failure here prevents the wake.
func (e *Engine) greet(ctx context.Context, job *dispatch.Job, t *task.Task, posting *sync.WaitGroup) {
	log := e.log.With("task", t.ID)
	greeting := fmt.Sprintf("%s accepted task %s from %s.", text.Name(t.Worker), t.Titled(), text.Name(t.DelegatedBy))
	if e.Home != nil && chatroute.WantsHomeThread(t) {
		thread, err := e.openHomeThread(ctx, greeting)
		if err == nil {
			t.Thread = &task.Thread{Worker: t.Worker, Route: thread}
			job.Report(job.Run.SetThread(thread))
			return
		}
		log.Warn("could not open a thread in the worker's home channel", "error", err)
	}
	thread, ok := chatroute.WorkerThread(t)
	if !ok || t.InRepo { // In a repository, a task that needs nobody makes one message.
		return
	}
	post := func() {
		_, err := e.chat.Post(job.Service, thread, greeting)
		if err != nil && job.Service.Err() == nil {
			log.Warn("could not post the worker's receipt", "error", err)
		}
	}
	posting.Go(func() { _ = inbox.Guard(log, "posting a greeting", post) }) // It logs a panic.
}

// openHomeThread posts in the home channel, and returns the thread that this opens.
func (e *Engine) openHomeThread(ctx context.Context, message string) (task.Route, error) {
	postsAhead := e.Concurrency * (len(e.Agents) - 1) // Each run of another worker may have one.
	ctx, cancel := context.WithTimeout(ctx, threadWithin+time.Duration(postsAhead)*e.chat.Gap)
	defer cancel()
	id, err := e.chat.Post(ctx, *e.Home, message)
	if err != nil {
		return task.Route{}, err
	}
	if id == "" {
		return task.Route{}, errors.New("the host gave no id for the message")
	}
	thread := *e.Home
	thread.Thread = id
	return thread, nil
}

// postReply posts in the worker's thread or, with none, where the task was asked for.
func (e *Engine) postReply(ctx context.Context, t *task.Task, reply string) {
	thread, _ := chatroute.WorkerThread(t)
	route, _ := t.Route()
	to := cmp.Or(thread, route)
	if !e.PostReplies || to.Provider == "" || reply == "" {
		return
	}
	if _, err := e.chat.Post(ctx, to, text.Quote(reply, maxReply)); err != nil {
		e.log.Warn("could not post the worker's reply", "task", t.ID, "error", err)
	}
}
