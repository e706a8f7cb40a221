package board

import (
	"crypto/subtle"
	"net/http"
	"strings"
)

// howToGetIn is all that a request without the secret is told.
const howToGetIn = "The board needs its secret. Open the link that `openclaw fleetmind board` printed when it " +
	"last started. A script sends the part after #secret= as the header `Authorization: Bearer SECRET`."

// hasSecret looks only in a header. A cookie would also go to every other port of this machine, and a query into logs.
func (b *board) hasSecret(r *http.Request) bool {
	scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	matches := subtle.ConstantTimeCompare([]byte(given), []byte(b.Secret)) == 1
	return b.Secret != "" && strings.EqualFold(scheme, "Bearer") && matches
}

// onlyWithSecret refuses a request that lacks the secret, before anything is read for it.
// A browser's first request for a page always does. It gets locked.html, whose script asks again with the secret.
func (b *board) onlyWithSecret(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if b.hasSecret(r) {
			next.ServeHTTP(w, r)
			return
		}
		w.Header().Set("WWW-Authenticate", "Bearer")
		if r.URL.Path == "/" {
			b.render(w, http.StatusUnauthorized, "locked.html", nil)
			return
		}
		http.Error(w, howToGetIn, http.StatusUnauthorized)
	})
}
