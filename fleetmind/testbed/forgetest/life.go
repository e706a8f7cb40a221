package forgetest

import "net/http"

// ReopenPull opens a closed pull request again, as Maintainer.
func (r *Repo) ReopenPull(number int) {
	r.Call(Maintainer, http.MethodPatch, pullPath(number), object{"state": "open"}, nil)
}

// Retarget changes the base of a pull request, as Maintainer.
func (r *Repo) Retarget(number int, base string) {
	r.Call(Maintainer, http.MethodPatch, pullPath(number), object{"base": base}, nil)
}
