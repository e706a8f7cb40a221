package pulls

import (
	"context"

	"github.com/clawcrew/clawcrew/core/pull"
	"github.com/clawcrew/clawcrew/fleetmind/internal/forge"
)

// writers tells whose words are those of people with write access. It asks the forge once for each account, so it
// is kept for one look only.
type writers struct {
	forge forge.Forge
	known map[string]bool
}

func (w *Watcher) writers() writers { return writers{forge: w.forge, known: map[string]bool{}} }

// include reports whether each of some accounts has write access.
func (w writers) include(ctx context.Context, logins ...string) (bool, error) {
	for _, login := range logins {
		if _, asked := w.known[login]; !asked {
			canWrite, err := w.forge.CanWrite(ctx, login)
			if err != nil {
				return false, err
			}
			w.known[login] = canWrite
		}
		if !w.known[login] {
			return false, nil
		}
	}
	return true, nil
}

// wrote reports whether a comment's author has write access, and so has everyone who has edited it.
func (w writers) wrote(ctx context.Context, c pull.Comment) (bool, error) {
	byWriter, err := w.include(ctx, c.By)
	if err != nil || !byWriter {
		return false, err
	}
	editors, err := w.forge.Editors(ctx, c)
	if err != nil {
		return false, err
	}
	return w.include(ctx, editors...)
}

// sift returns the comments that writers wrote. edited has those that only began as a writer's.
func (w writers) sift(ctx context.Context, comments []pull.Comment) (theirs, edited []pull.Comment, err error) {
	for _, c := range comments {
		isTheirs, err := w.wrote(ctx, c)
		switch {
		case err != nil:
			return nil, nil, err
		case isTheirs:
			theirs = append(theirs, c)
		case w.known[c.By]:
			edited = append(edited, c)
		}
	}
	return theirs, edited, nil
}
