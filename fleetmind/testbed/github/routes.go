package github

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

const apiRoot = "/api/v3"

// route is one endpoint of the repository.
type route struct {
	method, path string
	serve        handler
	// permission is what a fine-grained token needs.
	permission string
	// onlyWriters is true if the account needs write access.
	onlyWriters bool
}

// handler answers a request. The answer is sent as JSON.
type handler func(*Server, *call) (status int, answer any)

func forAnyone(method, path, permission string, serve handler) route {
	return route{method: method, path: path, permission: permission, serve: serve}
}

func forWriters(method, path, permission string, serve handler) route {
	return route{method: method, path: path, permission: permission, serve: serve, onlyWriters: true}
}

var routes = []route{
	forAnyone("GET", "", "", (*Server).getRepository),
	forWriters("PATCH", "", "administration", (*Server).editRepository),
	forWriters("GET", "/collaborators/{user}/permission", "", (*Server).getPermission),
	forWriters("PUT", "/collaborators/{user}", "administration", (*Server).setCollaborator),
	forWriters("DELETE", "/collaborators/{user}", "administration", (*Server).setCollaborator),
	forWriters("POST", "/git/refs", "contents", (*Server).createRef),

	forAnyone("GET", "/issues", "issues", (*Server).listIssues),
	forAnyone("POST", "/issues", "issues", (*Server).createIssue),
	forAnyone("GET", "/issues/{number}", "issues", (*Server).getIssue),
	forAnyone("PATCH", "/issues/{number}", "issues", (*Server).editIssue),
	forAnyone("GET", "/issues/{number}/events", "issues", (*Server).listEvents),
	forWriters("POST", "/issues/{number}/labels", "issues", (*Server).addLabels),
	forWriters("DELETE", "/issues/{number}/labels/{label}", "issues", (*Server).removeLabel),
	forAnyone("GET", "/issues/{number}/comments", "issues", (*Server).listComments),
	forAnyone("POST", "/issues/{number}/comments", "issues", (*Server).createComment),
	forAnyone("PATCH", "/issues/comments/{id}", "issues", (*Server).editComment),
	forAnyone("DELETE", "/issues/comments/{id}", "issues", (*Server).deleteComment),

	forAnyone("GET", "/pulls", "pull_requests", (*Server).listPulls),
	forAnyone("POST", "/pulls", "pull_requests", (*Server).createPull),
	forAnyone("GET", "/pulls/{number}", "pull_requests", (*Server).getPull),
	forWriters("PATCH", "/pulls/{number}", "pull_requests", (*Server).editPull),
	forWriters("PUT", "/pulls/{number}/merge", "contents", (*Server).mergePull),
	forAnyone("GET", "/pulls/{number}/reviews", "pull_requests", (*Server).listReviews),
	forAnyone("POST", "/pulls/{number}/reviews", "pull_requests", (*Server).createReview),
	forWriters("PUT", "/pulls/{number}/reviews/{id}/dismissals", "pull_requests", (*Server).dismissReview),
	forAnyone("GET", "/pulls/{number}/comments", "pull_requests", (*Server).listLineComments),

	forAnyone("GET", "/commits/{ref}/check-runs", "checks", (*Server).listCheckRuns),
	forAnyone("GET", "/commits/{ref}/status", "statuses", (*Server).combinedStatus),
	forAnyone("GET", "/commits/{ref}/statuses", "statuses", (*Server).listStatuses),
	forWriters("POST", "/statuses/{ref}", "statuses", (*Server).createStatus),
	forAnyone("GET", "/actions/runs", "actions", (*Server).listWorkflowRuns),
	forAnyone("GET", "/actions/runs/{id}/jobs", "actions", (*Server).listJobs),
	forAnyone("GET", "/actions/jobs/{id}/logs", "actions", (*Server).redirectToLog),
}

// call is one request, from a known token.
type call struct {
	*http.Request
	token
	reply http.Header
	// issue is the issue or pull request that the path names.
	issue *issue
}

func (s *Server) handler() http.Handler {
	mux := http.NewServeMux()
	for _, r := range routes {
		pattern := r.method + " " + apiRoot + "/repos/" + s.owner + "/" + s.name + r.path
		mux.Handle(pattern, s.endpoint(func(c *call) (int, any) { return s.admit(r, c) }))
	}
	mux.Handle("GET "+apiRoot+"/user", s.endpoint(func(c *call) (int, any) { return http.StatusOK, account(c.user) }))
	mux.Handle("POST /api/graphql", s.endpoint(s.graphQL))
	mux.Handle("/", s.endpoint(func(*call) (int, any) { return notFound() }))
	return mux
}

// endpoint adds what every request has: a token, the rate limits, and an ETag.
func (s *Server) endpoint(serve func(*call) (int, any)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		c := &call{Request: r, reply: w.Header()}
		person, isPerson := r.Context().Value(personKey{}).(string)
		c.token = s.tokens[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")]
		if c.scopes != nil {
			c.reply.Set("X-OAuth-Scopes", strings.Join(c.scopes, ", "))
		}
		s.limits.renew()

		var status int
		var answer any
		switch {
		case isPerson:
			c.user = person
			status, answer = serve(c)
		case c.user == "":
			status, answer = failure(http.StatusUnauthorized, "Bad credentials")
		case s.limits.reached():
			status, answer = s.limits.refuse(c)
		default:
			status, answer = serve(c)
		}
		body, _ := json.Marshal(answer) // It has only plain values.
		if r.Method == http.MethodGet && status == http.StatusOK {
			c.reply.Set("ETag", fmt.Sprintf(`W/"%x"`, sha256.Sum256(body)))
			if r.Header.Get("If-None-Match") == c.reply.Get("ETag") {
				status, body = http.StatusNotModified, nil
			}
		}
		if !isPerson {
			s.limits.count(status, c.reply)
		}
		c.reply.Set("Content-Type", "application/json; charset=utf-8")
		w.WriteHeader(status)
		_, _ = w.Write(body) // The client may have gone.
	}
}

// admit serves a route if the token and its account may use it.
func (s *Server) admit(r route, c *call) (int, any) {
	aboutPulls := strings.HasPrefix(r.path, "/pulls")
	permission := r.permission
	if number := c.PathValue("number"); number != "" {
		c.issue = s.issueNumbered(number)
		if c.issue == nil {
			return notFound()
		}
		isPull := c.issue.pull != nil
		if aboutPulls && !isPull {
			return notFound()
		}
		if isPull && permission == "issues" {
			permission = "pull_requests"
		}
	}
	lacksAccess := r.onlyWriters && !s.writes(c.user)
	if lacksAccess || !s.isVisibleTo(c.token) {
		return notFound()
	}
	isFineGrained := c.scopes == nil
	lacksChecks := permission == "checks" && isFineGrained && s.private
	if lacksChecks || slices.Contains(c.lacks, permission) {
		return failure(http.StatusForbidden, notAccessible)
	}
	if aboutPulls {
		if err := s.followBranches(); err != nil {
			return failure(http.StatusInternalServerError, err.Error())
		}
	}
	return r.serve(s, c)
}

// issueNumbered returns the issue or the pull request with a number, or nil.
func (s *Server) issueNumbered(number string) *issue {
	n, err := strconv.Atoi(number)
	if err != nil || n < 1 || n > len(s.issues) {
		return nil
	}
	return s.issues[n-1]
}

func (s *Server) isVisibleTo(t token) bool {
	if !s.private {
		return true
	}
	reachesPrivate := t.scopes == nil || slices.Contains(t.scopes, "repo")
	return s.access[t.user] != "" && reachesPrivate
}

const notAccessible = "Resource not accessible by personal access token"

func (s *Server) writes(user string) bool {
	return s.access[user] == "write" || s.access[user] == "admin"
}

func failure(status int, message string) (int, any) { return status, object{"message": message} }

func notFound() (int, any) { return failure(http.StatusNotFound, "Not Found") }

func invalid(detail string) (int, any) {
	return http.StatusUnprocessableEntity, object{
		"message": "Validation Failed",
		"errors":  []object{{"code": "custom", "message": detail}},
	}
}

// input returns the body of a request. What it cannot read stays empty, for the endpoint to refuse.
func input[T any](c *call) (in T) {
	_ = json.NewDecoder(c.Body).Decode(&in)
	return in
}

// page returns the part of a list that a request asks for, and links to the next.
func page(c *call, items []object) []object {
	query := c.URL.Query()
	size, number := 30, 1
	if n, err := strconv.Atoi(query.Get("per_page")); err == nil {
		size = min(max(n, 1), 100)
	}
	if n, err := strconv.Atoi(query.Get("page")); err == nil {
		number = max(n, 1)
	}
	if number*size < len(items) {
		query.Set("page", strconv.Itoa(number+1))
		c.reply.Set("Link", fmt.Sprintf(`<http://%s%s?%s>; rel="next"`, c.Host, c.URL.Path, query.Encode()))
	}
	start := min((number-1)*size, len(items))
	end := min(number*size, len(items))
	return append([]object{}, items[start:end]...) // An empty page is [] in JSON, and not null.
}
