// Package board serves the ledger to a browser on the same machine. Only whoever has
// its secret may read it, or act through the ledger.
package board

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"html/template"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/clawcrew/clawcrew/core/budget"
	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config/local"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
)

//go:embed assets templates
var files embed.FS

// requestTimeout bounds the reads behind one page.
const requestTimeout = 25 * time.Second

// Options are what a board needs besides its ledger.
type Options struct {
	Diffs Diffs
	// Dir has the gateway's spending, and whether it is paused.
	Dir    local.Dir
	PerDay budget.Budget
	// Unconfined are the projects whose workers and checks run with all the user's access.
	Unconfined []string
	// OpenNetwork are the other projects whose workers and checks may reach every host.
	OpenNetwork []string
	// PassedValues has the values of each project's passEnv, which an earlier release did not mask in a task's steps.
	PassedValues map[string][]string
	// Actor makes the moves of whoever shows the Secret. If that is no person, the board only reads.
	Actor  task.Actor
	Secret string
}

type board struct {
	Options
	ledger  *ledger.Ledger
	catalog ledger.Catalog
	// cache is the catalog, on a store that has none of its own, and otherwise nil.
	cache     *ledger.Cache
	templates *template.Template
	recent    recentDiffs
}

// New returns the board of a ledger.
func New(l *ledger.Ledger, o Options) http.Handler {
	b := &board{Options: o, ledger: l, catalog: l.Catalog()}
	b.cache, _ = b.catalog.(*ledger.Cache)
	b.templates = template.Must(template.New("").Funcs(templateFuncs(l.Now)).ParseFS(files, "templates/*.html"))

	mux := muxOf(publicRoutes())
	mux.Handle("/", b.onlyWithSecret(muxOf(b.privateRoutes())))
	return onlyLoopback(http.NewCrossOriginProtection().Handler(mux))
}

// publicRoutes are the same for every ledger, and need no secret.
func publicRoutes() map[string]http.Handler {
	return map[string]http.Handler{
		"GET /assets/{name}": http.FileServerFS(files),
		"GET /favicon.ico":   http.HandlerFunc(serveNothing),
	}
}

func (b *board) privateRoutes() map[string]http.Handler {
	return map[string]http.Handler{
		"GET /{$}":     http.HandlerFunc(b.servePage),
		"GET /file":    http.HandlerFunc(b.serveFile),
		"GET /access":  http.HandlerFunc(serveNothing), // The page tries a link's secret here.
		"GET /landing": answer(b.landing),
		"POST /act":    http.MaxBytesHandler(answer(b.act), maxForm),
	}
}

func muxOf(routes map[string]http.Handler) *http.ServeMux {
	mux := http.NewServeMux()
	for pattern, handler := range routes {
		mux.Handle(pattern, handler)
	}
	return mux
}

func serveNothing(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) }

func (b *board) canAct() bool { return b.Actor.Person() }

func (b *board) servePage(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), requestTimeout)
	defer cancel()
	p := b.newPage()
	status := http.StatusOK
	if err := p.load(ctx, r.URL.Query()); err != nil {
		p.Problem = inWords(err)
		status = statusOf(err)
		if ctx.Err() != nil && b.cache == nil {
			p.Problem = "The ledger is taking long to read. " +
				"A large one from an older release is indexed first, once. This page keeps trying."
		}
	}
	b.render(w, status, "page.html", p)
}

func (b *board) render(w http.ResponseWriter, status int, name string, data any) {
	var html bytes.Buffer
	if err := b.templates.ExecuteTemplate(&html, name, data); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = html.WriteTo(w) // The browser may have gone.
}

func statusOf(err error) int {
	_, unknown := errors.AsType[*unknownName](err)
	_, refused := errors.AsType[*task.Refusal](err)
	switch {
	case unknown, errors.Is(err, task.NoSuchTask), errors.Is(err, plan.NoSuchPlan), errors.Is(err, ledger.ErrMissing):
		return http.StatusNotFound
	case errors.Is(err, task.BadInput):
		return http.StatusBadRequest
	case errors.Is(err, task.TooLarge):
		return http.StatusRequestEntityTooLarge
	case errors.Is(err, task.NotAllowed):
		return http.StatusForbidden
	case refused:
		return http.StatusConflict
	}
	return http.StatusServiceUnavailable
}

const contentPolicy = "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"

func isLoopback(hostAndPort string) bool {
	name := (&url.URL{Host: hostAndPort}).Hostname()
	return strings.EqualFold(name, "localhost") || net.ParseIP(name).IsLoopback()
}

// onlyLoopback refuses a foreign Host, by which another site's page could read the
// board after pointing its own name at this machine. Any port will do, so that
// the board works through a tunnel.
func onlyLoopback(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !isLoopback(r.Host) {
			http.Error(w, "the board answers only as localhost or 127.0.0.1", http.StatusForbidden)
			return
		}
		w.Header().Set("Content-Security-Policy", contentPolicy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "same-origin")
		w.Header().Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}
