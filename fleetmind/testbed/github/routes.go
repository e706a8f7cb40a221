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
	// permission is what a fine-grained token needs.
	permission string
	// writers is true if the account needs write access.
	writers bool
	serve   func(*Server, *call) (status int, answer any)
}

var routes = []route{
	{"GET", "", "", false, (*Server).getRepository},
	{"PATCH", "", "administration", true, (*Server).editRepository},
	{"GET", "/collaborators/{user}/permission", "", true, (*Server).getPermission},
	{"PUT", "/collaborators/{user}", "administration", true, (*Server).setCollaborator},
	{"DELETE", "/collaborators/{user}", "administration", true, (*Server).setCollaborator},
	{"POST", "/git/refs", "contents", true, (*Server).createRef},

	{"GET", "/issues", "issues", false, (*Server).listIssues},
	{"POST", "/issues", "issues", false, (*Server).createIssue},
	{"GET", "/issues/{number}", "issues", false, (*Server).getIssue},
	{"PATCH", "/issues/{number}", "issues", false, (*Server).editIssue},
	{"GET", "/issues/{number}/events", "issues", false, (*Server).listEvents},
	{"POST", "/issues/{number}/labels", "issues", true, (*Server).addLabels},
	{"DELETE", "/issues/{number}/labels/{label}", "issues", true, (*Server).removeLabel},
	{"GET", "/issues/{number}/comments", "issues", false, (*Server).listComments},
	{"POST", "/issues/{number}/comments", "issues", false, (*Server).createComment},

	{"GET", "/pulls", "pull_requests", false, (*Server).listPulls},
	{"POST", "/pulls", "pull_requests", false, (*Server).createPull},
	{"GET", "/pulls/{number}", "pull_requests", false, (*Server).getPull},
	{"PATCH", "/pulls/{number}", "pull_requests", true, (*Server).editPull},
	{"PUT", "/pulls/{number}/merge", "contents", true, (*Server).mergePull},
	{"GET", "/pulls/{number}/reviews", "pull_requests", false, (*Server).listReviews},
	{"POST", "/pulls/{number}/reviews", "pull_requests", false, (*Server).createReview},
	{"PUT", "/pulls/{number}/reviews/{id}/dismissals", "pull_requests", true, (*Server).dismissReview},
	{"GET", "/pulls/{number}/comments", "pull_requests", false, (*Server).listLineComments},

	{"GET", "/commits/{ref}/check-runs", "checks", false, (*Server).listCheckRuns},
	{"GET", "/commits/{ref}/status", "statuses", false, (*Server).combinedStatus},
	{"GET", "/commits/{ref}/statuses", "statuses", false, (*Server).listStatuses},
	{"POST", "/statuses/{ref}", "statuses", true, (*Server).createStatus},
	{"GET", "/actions/runs", "actions", false, (*Server).listWorkflowRuns},
	{"GET", "/actions/jobs/{id}/logs", "actions", false, (*Server).redirectToLog},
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
		mux.Handle(
			r.method+" "+apiRoot+"/repos/"+s.owner+"/"+s.name+r.path,
			s.endpoint(func(c *call) (int, any) { return s.admit(r, c) }),
		)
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
	if number := c.PathValue("number"); number != "" {
		n, _ := strconv.Atoi(number)
		if n < 1 || n > len(s.issues) || strings.HasPrefix(r.path, "/pulls") && s.issues[n-1].pull == nil {
			return notFound()
		}
		if c.issue = s.issues[n-1]; c.issue.pull != nil && r.permission == "issues" {
			r.permission = "pull_requests"
		}
	}
	hidden := s.private && (s.access[c.user] == "" || c.scopes != nil && !slices.Contains(c.scopes, "repo"))
	switch {
	case hidden || r.writers && !s.writes(c.user):
		return notFound()
	case slices.Contains(c.lacks, r.permission):
		return failure(http.StatusForbidden, notAccessible)
	}
	if strings.HasPrefix(r.path, "/pulls") {
		if err := s.followBranches(); err != nil {
			return failure(http.StatusInternalServerError, err.Error())
		}
	}
	return r.serve(s, c)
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
	return append([]object{}, items[min((number-1)*size, len(items)):min(number*size, len(items))]...)
}
