package board

import (
	"context"
	"net/http"
	"net/url"

	"github.com/clawcrew/clawcrew/core/patch"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
)

// openedBytes is how much of a folded file is shown when it is opened.
const openedBytes = 1 << 20

// serveFile gives the lines of a folded file.
func (b *board) serveFile(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), requestTimeout)
	defer cancel()
	f, err := b.readFile(ctx, r.URL.Query())
	if err != nil {
		http.Error(w, err.Error(), statusOf(err))
		return
	}
	b.render(w, http.StatusOK, "lines", f)
}

func (b *board) readFile(ctx context.Context, query url.Values) (found patch.File, err error) {
	kind := diffKind(query.Get("kind"))
	path := query.Get("path")
	t, err := b.ledger.Get(ctx, query.Get("task"))
	if err != nil {
		return found, err
	}
	hasProof := t.Evidence() != nil && t.Evidence().Proof != nil
	if !hasProof || b.diffKey(kind, &t) != query.Get("key") {
		return found, task.Refuse(task.WorkChanged, "the work on task %s has changed; load the page again", t.ID)
	}
	parser := patch.Parser{
		Limit: func(other string) int {
			if other != path {
				return 0
			}
			return openedBytes
		},
		Done: func(f *patch.File) {
			if f.Path == path {
				found = *f
			}
		},
	}
	if _, err := b.parse(ctx, kind, &t, &parser); err != nil {
		return found, err
	}
	if found.Path == "" {
		return found, task.Refuse(task.BadInput, "the change has no file %q", text.Line(path, 200))
	}
	return found, nil
}
