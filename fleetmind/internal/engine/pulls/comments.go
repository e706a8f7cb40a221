package pulls

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/clawcrew/clawcrew/core/pull"
	"github.com/clawcrew/clawcrew/core/text"
)

// ownComment returns our comment with an id on an issue or a pull request, if it is there.
func (w *Watcher) ownComment(ctx context.Context, number int, id string) (pull.Comment, bool, error) {
	self, err := w.forge.Self(ctx)
	if err != nil {
		return pull.Comment{}, false, err
	}
	comments, err := w.forge.Comments(ctx, number)
	if err != nil {
		return pull.Comment{}, false, err
	}
	for _, c := range comments {
		if c.Mark(self) == id {
			return c, true, nil
		}
	}
	return pull.Comment{}, false, nil
}

func marked(words, id string) string { return words + "\n\n" + pull.Marker(id) }

// commentOnce comments on an issue or a pull request, unless a comment of ours there has the same id.
func (w *Watcher) commentOnce(ctx context.Context, number int, id, words string) error {
	_, found, err := w.ownComment(ctx, number, id)
	if err != nil || found {
		return err
	}
	return w.forge.Comment(ctx, number, marked(words, id))
}

// setComment gives our comment with an id new words, and makes it if it is not there.
func (w *Watcher) setComment(ctx context.Context, number int, id, words string) error {
	existing, found, err := w.ownComment(ctx, number, id)
	if err != nil {
		return err
	}
	if !found {
		return w.forge.Comment(ctx, number, marked(words, id))
	}
	return w.forge.EditComment(ctx, existing.ID, marked(words, id))
}

// markSeen reacts to a comment. A forge may forbid that, or have lost the comment, and the work goes on all the same.
func (w *Watcher) markSeen(ctx context.Context, c pull.Comment) error {
	err := w.forge.MarkSeen(ctx, c)
	if err == nil || isOutage(err) || ctx.Err() != nil {
		return err
	}
	w.Ledger.Log.Warn(
		"could not react to a comment",
		"project",
		w.Project.Repo.Project,
		"comment",
		c.Key(),
		"error",
		err,
	)
	return nil
}

// digestOf stands for some values.
func digestOf(values ...any) string {
	return fmt.Sprintf("%.12x", sha256.Sum256(text.JSON(values, "")))
}
