package forge

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/pull"
)

const testToken = "synthetic-token"

// served returns a client whose forge is a handler, and whose remote has a password.
func served(t *testing.T, handler http.HandlerFunc) Forge {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	remote := strings.Replace(server.URL, "://", "://bot:synthetic-password@", 1) + "/owner/name"
	f, err := Open(Options{Kind: Gitea, Remote: remote, Token: testToken})
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestNoErrorQuotesASecret(t *testing.T) {
	for _, status := range []int{400, 401, 403, 404, 422, 429, 500} {
		err := served(t, func(w http.ResponseWriter, r *http.Request) {
			w.WriteHeader(status)
			leak := `{"message": "%s at https://bot:synthetic-password@example.com/"}`
			fmt.Fprintf(w, leak, r.Header.Get("Authorization"))
		}).Comment(t.Context(), 1, "Text")
		if err == nil || strings.Contains(err.Error(), "synthetic") {
			t.Errorf("%d: got %v", status, err)
		}
	}
}

func TestAnErrorSaysWhatIsWrong(t *testing.T) {
	for want, handler := range map[string]http.HandlerFunc{
		"check pullRequests.url": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") },
		"larger than 16 MB":      func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, maxAnswer+1)) },
		"unavailable: unexpected EOF": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "100")
		},
		"unavailable until": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", time.Now().Add(time.Minute).UTC().Format(http.TimeFormat))
			w.WriteHeader(http.StatusServiceUnavailable)
		},
	} {
		if _, err := served(t, handler).Self(t.Context()); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q in it", err, want)
		}
	}
}

func TestAPageToSignInOnIsNoLog(t *testing.T) {
	log, err := served(t, func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, giteaAPI) {
			w.WriteHeader(http.StatusForbidden)
		}
		fmt.Fprint(w, "<html>Sign in</html>")
	}).LogEnd(t.Context(), pull.Check{Job: 1, URL: "/actions/runs/1/jobs/0"}, 100)
	if log != "" || err != nil {
		t.Errorf("got %q and %v", log, err)
	}
}

func TestTheTokenDoesNotFollowARedirect(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"login": "sent [%s]"}`, r.Header.Get("Authorization"))
	}))
	defer elsewhere.Close()
	login, err := served(t, http.RedirectHandler(elsewhere.URL, http.StatusFound).ServeHTTP).Self(t.Context())
	if login != "sent []" {
		t.Errorf("got %q and %v", login, err)
	}
}

func TestARedirectedWriteIsNotTakenForDone(t *testing.T) {
	err := served(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			http.Redirect(w, r, "/moved", http.StatusMovedPermanently)
			return
		}
		fmt.Fprint(w, "{}")
	}).Comment(t.Context(), 1, "Text")
	if !strings.Contains(fmt.Sprint(err), "has moved") {
		t.Errorf("got %v", err)
	}
}

func TestTheCacheKeepsWhatIsInUseWithinItsBounds(t *testing.T) {
	for _, size := range []int{1, maxCacheBytes / 10} {
		var c cache
		request := func(i int) *http.Request { return httptest.NewRequest(http.MethodGet, fmt.Sprint("/", i), nil) }
		body := make([]byte, size)
		for i := range maxCacheAnswers + 2 {
			c.put(request(i), http.Header{"Etag": {"tag"}}, body)
			if c.get(request(0)) == nil || c.bytes > maxCacheBytes || c.bytes != size*len(c.answers) ||
				len(c.answers) > maxCacheAnswers {
				t.Fatalf("after %d answers of %d bytes, it has %d in %d bytes", i+1, size, len(c.answers), c.bytes)
			}
		}
	}
}

func TestALongLogTakesLittleMemory(t *testing.T) {
	end := &tail{size: 100}
	for i := range 10000 {
		end.add(fmt.Appendln(nil, "line", i))
	}
	if got := string(lastLines(end.bytes, 20)); got != "line 9998\nline 9999\n" || cap(end.bytes) > 1000 {
		t.Errorf("kept %q in %d bytes", got, cap(end.bytes))
	}
}
