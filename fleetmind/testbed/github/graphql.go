package github

import (
	"net/http"
	"slices"
	"strings"
)

// graphQL knows three requests, by the names in them. They take a pull request out of draft, react to a comment,
// and read the edits of an issue or a comment.
func (s *Server) graphQL(c *call) (int, any) {
	in := input[struct {
		Query     string
		Variables struct{ ID string }
	}](c)
	m, _ := s.findComment(in.Variables.ID)
	switch {
	case m != nil && strings.Contains(in.Query, "userContentEdits"):
		return listEdits(m.versions)
	case m != nil && strings.Contains(in.Query, "addReaction") && strings.Contains(in.Query, "EYES"):
		return m.addEyes(c)
	}
	at := slices.IndexFunc(s.issues, func(i *issue) bool { return i.nodeID() == in.Variables.ID })
	if at < 0 {
		return graphQLError("NOT_FOUND", "Could not resolve to a node with that global id.")
	}
	i := s.issues[at]
	switch {
	case strings.Contains(in.Query, "userContentEdits"):
		return listEdits(i.versions)
	case strings.Contains(in.Query, "markPullRequestReadyForReview") && i.pull != nil:
		return s.markReady(c, i.pull)
	}
	return graphQLError("", "The stand-in does not know this request.")
}

func listEdits(versions []object) (int, any) {
	newestFirst := append([]object{}, versions...)
	slices.Reverse(newestFirst)
	edits := object{"nodes": newestFirst[:min(len(newestFirst), 100)]}
	return http.StatusOK, object{"data": object{"node": object{"userContentEdits": edits}}}
}

func (s *Server) markReady(c *call, p *pullRequest) (int, any) {
	lacksPermission := slices.Contains(c.lacks, "contents") || slices.Contains(c.lacks, "pull_requests")
	if lacksPermission || !s.writes(c.user) {
		return graphQLError("FORBIDDEN", notAccessible)
	}
	p.draft = false
	return http.StatusOK, object{"data": object{"markPullRequestReadyForReview": object{"clientMutationId": nil}}}
}

func graphQLError(kind, message string) (int, any) {
	return http.StatusOK, object{"errors": []object{{"type": kind, "message": message}}}
}
