package github

import (
	"net/http"
	"slices"
	"strings"
)

// graphQL knows two requests, by the names in them: one takes a pull request out of draft, and one reads the edits of an issue.
func (s *Server) graphQL(c *call) (int, any) {
	in := input[struct {
		Query     string
		Variables struct{ ID string }
	}](c)
	at := slices.IndexFunc(s.issues, func(i *issue) bool { return i.nodeID() == in.Variables.ID })
	if at < 0 {
		return graphQLError("NOT_FOUND", "Could not resolve to a node with that global id.")
	}
	switch i := s.issues[at]; {
	case strings.Contains(in.Query, "userContentEdits"):
		newestFirst := append([]object{}, i.versions...)
		slices.Reverse(newestFirst)
		return http.StatusOK, object{
			"data": object{
				"node": object{"userContentEdits": object{"nodes": newestFirst[:min(len(newestFirst), 100)]}},
			},
		}
	case !strings.Contains(in.Query, "markPullRequestReadyForReview") || i.pull == nil:
		return graphQLError("", "The stand-in does not know this request.")
	case !s.writes(c.user) || slices.Contains(c.lacks, "contents") || slices.Contains(c.lacks, "pull_requests"):
		return graphQLError("FORBIDDEN", notAccessible)
	default:
		i.pull.draft = false
		return http.StatusOK, object{"data": object{"markPullRequestReadyForReview": object{"clientMutationId": nil}}}
	}
}

func graphQLError(kind, message string) (int, any) {
	return http.StatusOK, object{"errors": []object{{"type": kind, "message": message}}}
}
