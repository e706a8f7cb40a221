package forge

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"net/http"
	"strconv"
	"strings"

	"code.gitea.io/sdk/gitea"
)

// giteaForge is a repository on Gitea.
type giteaForge struct {
	*client
	unmergeable sightings
}

// server is the address of Gitea's own pages.
func (g *giteaForge) server() string { return strings.TrimSuffix(g.api.String(), giteaAPI) }

// pages is the address of the repository's own pages. Gitea takes no token there, so they can
// be read only in a public repository.
func (g *giteaForge) pages() string { return g.server() + "/" + g.owner + "/" + g.name }

// sdk returns the library's client, which holds one context.
func (g *giteaForge) sdk(ctx context.Context) *gitea.Client {
	// With no version to check, it makes no request and cannot fail.
	sdk, _ := gitea.NewClient(
		g.server(),
		gitea.SetHTTPClient(httpClient(g.fetch)),
		gitea.SetContext(ctx),
		gitea.SetGiteaVersion(""),
	)
	return sdk
}

// giteaList yields the items of every page. It goes by the total, since a server may give smaller pages
// than we ask for, and not all lists link to the next page.
func giteaList[T any](get func(gitea.ListOptions) ([]T, *gitea.Response, error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		seen := 0
		for page := 1; ; page++ {
			items, response, err := get(gitea.ListOptions{Page: page, PageSize: 50})
			if err != nil {
				var none T
				yield(none, err)
				return
			}
			for _, item := range items {
				if !yield(item, nil) {
					return
				}
			}
			seen += len(items)
			total, err := strconv.Atoi(response.Header.Get("X-Total-Count"))
			seenAll := err == nil && seen >= total
			if len(items) == 0 || seenAll {
				return
			}
		}
	}
}

// giteaListAt reads, without the library, a list of the repository whose pages each have their items in one field.
func giteaListAt[T any](ctx context.Context, g *giteaForge, path, field string) iter.Seq2[T, error] {
	return giteaList(func(page gitea.ListOptions) ([]T, *gitea.Response, error) {
		url := fmt.Sprintf("%s%s?page=%d&limit=%d", g.repo(), path, page.Page, page.PageSize)
		var answer map[string]json.RawMessage
		header, err := g.call(ctx, http.MethodGet, url, nil, &answer)
		if err != nil {
			return nil, nil, err
		}
		var items []T
		if err := json.Unmarshal(answer[field], &items); err != nil {
			return nil, nil, fmt.Errorf("read the %s of %s: %w", field, url, err)
		}
		return items, &gitea.Response{Response: &http.Response{Header: header}}, nil
	})
}

func giteaLogin(user *gitea.User) string {
	if user == nil {
		return ""
	}
	return user.UserName
}
