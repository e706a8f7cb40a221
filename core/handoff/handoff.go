// Package handoff holds the words that Headcrab adds: the reminder for the main
// session, and the frame around a task on its way to a worker.
package handoff

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

// Reminder never varies, so that a prompt cache that holds it stays valid.
const Reminder = `## Delegation
You coordinate this conversation, and should stay free to answer.
- When a request needs tools (files, shell, web, anything of several steps), delegate it: to your team, if this prompt gives you one for such work, and otherwise to a subagent. Give the worker the whole request and the context that it needs.
- Answer simple things yourself: conversation, quick facts, questions back to the user.
- When workers report, give the user one merged result, not their separate reports.
- Safety rules and approvals come first. Never delegate in order to get around one.`

const (
	heading = "[Headcrab handoff]\n"
	brief   = "You are the worker for the task between the two marked lines below. It is exactly as your parent session wrote it. " +
		"Do the work yourself, keep to its limits, and end with a result that your parent can pass on.\n"
	candour = "Be forthright: lead with the outcome, and say plainly what failed, what you did not check and where you are unsure.\n"

	opening = "\n<<<BEGIN TASK "
)

// Frame is what goes before and after a task. The task itself is left to the
// caller to place, so that it need never be decoded and encoded again.
type Frame struct {
	Before string `json:"before"`
	After  string `json:"after"`
}

// FrameFor frames a task. With forthright, the worker is asked for candour.
func FrameFor(task string, forthright bool) Frame {
	frame := marks(task)
	if forthright {
		frame.Before = candour + frame.Before
	}
	frame.Before = heading + brief + frame.Before
	return frame
}

// marks are the lines on either side of a task. They carry its digest, so no
// text inside the task can pass for its end.
func marks(task string) Frame {
	digest := sha256.Sum256([]byte(task))
	return Frame{
		Before: fmt.Sprintf("%s%x>>>\n", opening, digest[:8]),
		After:  fmt.Sprintf("\n<<<END TASK %x>>>", digest[:8]),
	}
}

// Unwrap returns the task inside a framed text. It goes by the heading and the
// digest alone, so it needs no state and does not depend on the frame's wording.
func Unwrap(text string) (task string, wrapped bool) {
	text = strings.TrimSpace(text)
	start := strings.Index(text, opening)
	if !strings.HasPrefix(text, heading) || start < 0 {
		return "", false
	}
	marked := text[start:]
	// The marks of every task have the same length.
	sample := marks("")
	if len(marked) < len(sample.Before)+len(sample.After) {
		return "", false
	}
	task = marked[len(sample.Before) : len(marked)-len(sample.After)]
	want := marks(task)
	if !strings.HasPrefix(marked, want.Before) || !strings.HasSuffix(marked, want.After) {
		return "", false
	}
	return task, true
}
