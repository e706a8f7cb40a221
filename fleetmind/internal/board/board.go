// Package board serves a read-only page of the ledger, for a browser on the same machine.
package board

import (
	"bytes"
	"embed"
	"errors"
	"html/template"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
)

//go:embed assets
var assets embed.FS

// New returns the board of a ledger.
func New(l *ledger.Ledger) http.Handler {
	page := template.Must(template.New("page.html").Funcs(template.FuncMap{
		"line":  task.Line,
		"age":   func(t *task.Task) string { return task.Age(t.Touched(), l.Now()) },
		"since": func(at task.Stamp) string { return task.Age(at.Time(), l.Now()) },
		"stale": func(t *task.Task) bool { return t.Stale(l.Now()) },
		"words": func(s task.Status) string { return strings.ReplaceAll(string(s), "_", " ") },
	}).ParseFS(assets, "assets/page.html"))

	mux := http.NewServeMux()
	for _, name := range []string{"board.css", "board.js"} {
		mux.HandleFunc("GET /"+name, func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, assets, "assets/"+name) })
	}
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) {
		v, err := look(r.Context(), l, r.FormValue("project"), r.FormValue("task"))
		status := http.StatusOK
		if _, refused := errors.AsType[*task.Refusal](err); refused {
			v.Problem, status = err.Error(), http.StatusNotFound
		} else if err != nil {
			v.Problem, status = err.Error(), http.StatusServiceUnavailable
		}
		var html bytes.Buffer
		if err := page.Execute(&html, v); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.WriteHeader(status)
		_, _ = html.WriteTo(w) // The browser may have gone.
	})
	return guarded(mux)
}

// guarded refuses a foreign Host, by which another site's page could read the
// board after pointing its own name at this machine. Any port will do, so that
// the board works through a tunnel.
func guarded(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if name := (&url.URL{Host: r.Host}).Hostname(); !strings.EqualFold(name, "localhost") && !net.ParseIP(name).IsLoopback() {
			http.Error(w, "the board answers only as localhost or 127.0.0.1", http.StatusForbidden)
			return
		}
		w.Header().Set("Content-Security-Policy", "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}
