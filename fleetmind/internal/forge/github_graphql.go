package forge

import (
	"context"
	"net/http"
	"strings"
)

// graphQLURL is the address of GitHub's other API. On Enterprise Server it is beside the REST API, not below it.
func (a address) graphQLURL() string {
	return strings.TrimSuffix(a.api.String(), "/v3") + "/graphql"
}

// graphQL does what the REST API cannot. data, which may be nil, has the shape of the answer.
func (g *githubForge) graphQL(ctx context.Context, query string, variables map[string]any, data any) error {
	answer := struct {
		Data   any
		Errors []struct{ Type, Message string }
	}{Data: data}
	request := map[string]any{"query": query, "variables": variables}
	header, err := g.call(ctx, http.MethodPost, g.graphQLURL(), request, &answer)
	if err != nil || len(answer.Errors) == 0 {
		return err
	}
	// These errors come with the status 200.
	first := answer.Errors[0]
	switch {
	case first.Type == "RATE_LIMITED" || isLimit(http.StatusForbidden, header, first.Message):
		return g.limit.begin(header)
	case first.Type == "FORBIDDEN" || first.Type == "INSUFFICIENT_SCOPES":
		return &Denied{Status: http.StatusForbidden, Permission: githubContents, Message: g.quote(first.Message)}
	default:
		return &rejected{status: http.StatusOK, message: g.quote(first.Message)}
	}
}
