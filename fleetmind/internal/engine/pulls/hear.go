package pulls

import (
	"context"
	"slices"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/pull"
	"github.com/clawcrew/clawcrew/core/task"
)

// hear makes work of what writers have written on the pull request. The tasks hold the keys of what they have taken,
// so after a crash the rest follows from them.
func (v *visit) hear(ctx context.Context) (err error) {
	var said pull.Discussion
	said.Comments, err = v.forge.Comments(ctx, v.Pull.Number)
	if err != nil {
		return err
	}
	said.Reviews, err = v.forge.Reviews(ctx, v.Pull.Number)
	if err != nil {
		return err
	}
	state := digestOf(said)
	if v.settled[state] {
		return nil
	}
	said.Notes, err = v.forge.LineNotes(ctx, v.Pull.Number, said.Reviews)
	if err != nil {
		return err
	}
	allTaken, err := v.takeAsks(ctx, said)
	if err != nil {
		return err
	}
	if err := v.acknowledge(ctx, said); err != nil {
		return err
	}
	v.settled[state] = allTaken
	return nil
}

// takeAsks puts what writers ask for into a task. It reports true if it has found nothing more to take.
func (v *visit) takeAsks(ctx context.Context, said pull.Discussion) (allTaken bool, err error) {
	self, err := v.forge.Self(ctx)
	if err != nil {
		return false, err
	}
	unheard := said.Unheard(&v.View, self)
	writers := v.writers()
	asks, edited, err := writers.sift(ctx, unheard.Asks)
	if err != nil {
		return false, err
	}
	for _, c := range edited {
		if err := v.commentOnce(ctx, v.Pull.Number, c.Key(), pull.EditedNote(c)); err != nil {
			return false, err
		}
	}
	if len(asks) == 0 {
		return true, v.tellOfMissed(ctx, writers, unheard.Missed)
	}
	others, _, err := writers.sift(ctx, unheard.Others)
	if err != nil {
		return false, err
	}
	joined, err := v.joinWaitingTask(ctx, asks, others)
	if err != nil || joined {
		return false, err
	}
	draft := pull.NewRound(asks, others, 0).Task(&v.View)
	if v.handled(draft.ID) { // It could not be made, and the chat has been told.
		return true, nil
	}
	return false, v.add(ctx, draft)
}

// joinWaitingTask adds comments to a task whose worker has yet to begin, if there is one with room.
func (v *visit) joinWaitingTask(ctx context.Context, asks, others []pull.Comment) (joined bool, err error) {
	for i := range v.Tasks {
		t := &v.Tasks[i]
		if !t.TakesMoreComments() {
			continue
		}
		round := pull.NewRound(asks, others, len(t.Description))
		if len(round.Asks) == 0 {
			continue
		}
		updated, err := v.Ledger.Update(ctx, t.ID, task.AddComments(round.Words, round.Asks, round.Read))
		if err != nil {
			return false, err
		}
		*t = updated
		// Its worker may just have begun, and then it has not taken them.
		if slices.ContainsFunc(round.Asks, func(key string) bool { return slices.Contains(t.Source.Asks, key) }) {
			return true, nil
		}
	}
	return false, nil
}

// tellOfMissed says once, in the chat and on the forge, that a request from before the upgrade has started no work.
func (v *visit) tellOfMissed(ctx context.Context, writers writers, requests []pull.Comment) error {
	missed, _, err := writers.sift(ctx, requests)
	if err != nil || len(missed) == 0 {
		return err
	}
	const id = "upgrade"
	_, told, err := v.ownComment(ctx, v.Pull.Number, id)
	if err != nil || told {
		return err
	}
	const news = "a request for changes from before the upgrade has started no work. " +
		"To have it done, comment there: /fleetmind see my review"
	if err := v.tell(ctx, id, news); err != nil {
		return err
	}
	return v.forge.Comment(ctx, v.Pull.Number, marked(pull.MissedNote, id))
}

// acknowledge reacts to each comment whose task has yet to be answered, and says so if that task waits for Start.
func (v *visit) acknowledge(ctx context.Context, said pull.Discussion) error {
	for _, t := range v.unanswered() {
		for _, c := range said.AsksOf(t.Source.Asks) {
			if v.settled[c.Key()] {
				continue
			}
			if err := v.markSeen(ctx, c); err != nil {
				return err
			}
			v.settled[c.Key()] = true
		}
		if !t.Unstarted() {
			continue
		}
		if err := v.commentOnce(ctx, v.Pull.Number, t.ID+"/held", pull.HeldNote); err != nil {
			return err
		}
	}
	return nil
}

// unanswered returns the tasks whose reviews and comments have had no reply.
func (v *visit) unanswered() []task.Task {
	return slices.DeleteFunc(pull.RoundTasks(&v.View), func(t task.Task) bool {
		endedBeforeUpgrade := t.Landed() == "" && t.Ended() && t.Touched().Before(v.UpgradedAt.Time())
		return endedBeforeUpgrade || slices.Contains(v.Talk.Answered, t.ID)
	})
}

// answer replies for each such task that has ended.
func (v *visit) answer(ctx context.Context) (err error) {
	for _, t := range v.unanswered() {
		if !t.Ended() {
			continue
		}
		if err := v.commentOnce(ctx, v.Pull.Number, t.ID, pull.Answer(&t)); err != nil {
			return err
		}
		addID := func(talk *plan.Talk) { talk.Answered = append(talk.Answered, t.ID) }
		v.Plan, err = v.Ledger.UpdatePlan(ctx, v.ID, func(p plan.Plan) plan.Plan { return p.WithTalk(addID) })
		if err != nil {
			return err
		}
	}
	return nil
}
