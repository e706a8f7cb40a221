package forgetest

import (
	"fmt"
	"net/http"
)

// object is a JSON object.
type object = map[string]any

// Call makes a request of the repository's API as a user. The path follows /repos/OWNER/NAME.
// in and out, which may be nil, have the shapes of the API's JSON.
func (r *Repo) Call(user, method, path string, in, out any) {
	r.check(r.try(user, method, path, in, out))
}

func (r *Repo) try(user, method, path string, in, out any) error {
	return r.call(r.ctx, user, method, "/repos/"+r.Name+path, in, out)
}

func (r *Repo) check(err error) {
	if err != nil {
		r.fail(err)
	}
}

// either chooses between the forges' words for one thing.
func either[T any](r *Repo, onGitHub, onGitea T) T {
	if r.GitHub != nil {
		return onGitHub
	}
	return onGitea
}

// PageSize is the most items that the forge puts on one page of a list.
func (r *Repo) PageSize() int { return either(r, 100, 10) }

// list reads every page of a list. The path ends in ? or &.
func list[T any](r *Repo, path string) (all []T) {
	for page := 1; ; page++ {
		var items []T
		r.Call(Maintainer, http.MethodGet, r.pageURL(path, page), nil, &items)
		all = append(all, items...)
		if len(items) < r.PageSize() {
			return all
		}
	}
}

// Access is what an account may do in the repository.
type Access int

// The kinds of access.
const (
	NoAccess Access = iota
	Read
	Write
	Admin
)

// Grant sets the access of an account other than Maintainer.
func (r *Repo) Grant(user string, access Access) {
	if access == NoAccess {
		r.Call(Maintainer, http.MethodDelete, "/collaborators/"+user, nil, nil)
		return
	}
	words := map[Access]string{Read: either(r, "pull", "read"), Write: either(r, "push", "write"), Admin: "admin"}
	r.Call(Maintainer, http.MethodPut, "/collaborators/"+user, object{"permission": words[access]}, nil)
}

// MakePrivate hides the repository from all but its collaborators.
func (r *Repo) MakePrivate() {
	// Gitea records no access for a reader while everyone can read, so Reader is invited afresh.
	r.Grant(Reader, NoAccess)
	r.Call(Maintainer, http.MethodPatch, "", object{"private": true}, nil)
	r.Grant(Reader, Read)
}

// pageURL asks for one page of a list, in the words of both forges. The path ends in ? or &.
func (r *Repo) pageURL(path string, page int) string {
	return fmt.Sprintf("%spage=%d&per_page=%d&limit=%[3]d", path, page, r.PageSize())
}
