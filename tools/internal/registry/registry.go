// Package registry plays npm's registry on loopback, as far as `npm publish`, `view` and `install` need it.
package registry

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
)

// Token is the one token that may publish.
const Token = "synthetic-npm-token"

// Registry holds what has been published to it.
type Registry struct {
	*httptest.Server

	mu        sync.Mutex
	packages  map[string]*document
	tarballs  map[string][]byte
	published []string
	refused   string
}

// document is what a registry says of a package, and also what npm sends to add a version.
type document struct {
	Name     string                     `json:"name"`
	Tags     map[string]string          `json:"dist-tags"`
	Versions map[string]json.RawMessage `json:"versions"`
}

// New starts an empty registry.
func New() *Registry {
	r := &Registry{packages: map[string]*document{}, tarballs: map[string][]byte{}}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /{path...}", r.get)
	routes.HandleFunc("PUT /{path...}", r.put)
	r.Server = httptest.NewServer(routes)
	return r
}

// Published returns each NAME@VERSION, in the order of publishing.
func (r *Registry) Published() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.published)
}

// Refuse has the registry refuse to publish or to serve a package, until it is given another name or none.
func (r *Registry) Refuse(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.refused = name
}

func (r *Registry) get(w http.ResponseWriter, request *http.Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	name, file, isTarball := strings.Cut(request.PathValue("path"), "/-/")
	w.Header().Set("Cache-Control", "no-cache")
	// A write fails only if npm has hung up.
	switch {
	case r.packages[name] == nil, name == r.refused:
		fail(w, http.StatusNotFound, "Not found")
	case isTarball:
		_, _ = w.Write(r.tarballs[file])
	default:
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(r.packages[name])
	}
}

func (r *Registry) put(w http.ResponseWriter, request *http.Request) {
	var sent struct {
		document
		Access      string
		Attachments map[string]struct{ Data []byte } `json:"_attachments"`
	}
	if err := json.NewDecoder(request.Body).Decode(&sent); err != nil {
		fail(w, http.StatusBadRequest, err.Error())
		return
	}
	version := sent.Tags["latest"]

	r.mu.Lock()
	defer r.mu.Unlock()
	known := r.packages[sent.Name]
	switch {
	case request.Header.Get("Authorization") != "Bearer "+Token, sent.Name == r.refused:
		fail(w, http.StatusForbidden, "You may not publish this package")
	case sent.Access != "public":
		fail(w, http.StatusPaymentRequired, "You must sign up for private packages")
	case known != nil && known.Versions[version] != nil:
		fail(w, http.StatusForbidden, "You cannot publish over a published version")
	default:
		if known != nil {
			maps.Copy(sent.Versions, known.Versions)
		}
		r.packages[sent.Name] = &sent.document
		for file, attachment := range sent.Attachments {
			r.tarballs[file] = attachment.Data
		}
		r.published = append(r.published, sent.Name+"@"+version)
	}
}

func fail(w http.ResponseWriter, status int, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(map[string]string{"error": message}) // It fails only if npm has hung up.
}
