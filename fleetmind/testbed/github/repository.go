package github

import (
	"cmp"
	"net/http"
)

const repositoryID, forkID = 1, 2

func (s *Server) getRepository(c *call) (int, any) {
	return http.StatusOK, object{
		"id": repositoryID, "full_name": s.owner + "/" + s.name, "private": s.private, "default_branch": defaultBranch,
		"permissions": object{"admin": s.access[c.user] == "admin", "push": s.writes(c.user), "pull": true},
	}
}

func (s *Server) editRepository(c *call) (int, any) {
	s.private = input[struct{ Private bool }](c).Private
	return s.getRepository(c)
}

func (s *Server) getPermission(c *call) (int, any) {
	user := c.PathValue("user")
	others := "read"
	if s.private {
		others = "none"
	}
	return http.StatusOK, object{"permission": cmp.Or(s.access[user], others), "user": account(user)}
}

// setCollaborator adds or removes one. Nobody has to accept an invitation.
func (s *Server) setCollaborator(c *call) (int, any) {
	role := input[struct{ Permission string }](c).Permission
	s.access[c.PathValue("user")] = accessOfRole[role]
	return http.StatusNoContent, nil
}

var accessOfRole = map[string]string{
	"pull":     "read",
	"triage":   "read",
	"push":     "write",
	"maintain": "write",
	"admin":    "admin",
}

func (s *Server) createRef(c *call) (int, any) {
	in := input[struct{ Ref, SHA string }](c)
	if _, err := git(s.Remote, "update-ref", "--", in.Ref, in.SHA, ""); err != nil {
		return invalid("ref and sha are required")
	}
	return http.StatusCreated, object{"ref": in.Ref, "object": object{"sha": in.SHA}}
}
