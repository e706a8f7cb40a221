package github

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
)

// comment is a comment on an issue, the text of a review, or a line note.
type comment struct {
	id               int64
	author, body     string
	created, updated time.Time
	// fields are those that only its kind has.
	fields object
	// versions has the oldest first, and is empty until the body is edited.
	versions []object
	// eyes has who has reacted with 👀.
	eyes []string
}

func (s *Server) newComment(author, body string, fields object) *comment {
	return &comment{id: s.nextID(), author: author, body: body, created: now(), updated: now(), fields: fields}
}

func (m *comment) nodeID() string { return fmt.Sprint("comment-", m.id) }

func (m *comment) show() object {
	shown := object{"id": m.id, "node_id": m.nodeID(), "user": account(m.author), "body": m.body}
	if _, isReview := m.fields["state"]; !isReview {
		shown["created_at"] = m.created
		shown["updated_at"] = m.updated
	}
	maps.Copy(shown, m.fields)
	return shown
}

func showAll(comments []*comment) (shown []object) {
	for _, m := range comments {
		shown = append(shown, m.show())
	}
	return shown
}

// version is one entry in the history of a text. GraphQL gives an app's login without "[bot]".
func version(editor string, at time.Time, text string) object {
	actor := object{"__typename": account(editor)["type"], "login": strings.TrimSuffix(editor, "[bot]")}
	return object{"editor": actor, "editedAt": at, "diff": text}
}

// everyComment returns an issue's comments of all three kinds.
func (i *issue) everyComment() []*comment {
	if i.pull == nil {
		return i.comments
	}
	return slices.Concat(i.comments, i.pull.reviews, i.pull.lineComments)
}

// findComment returns the comment with a node's id, and its issue, or nil.
func (s *Server) findComment(nodeID string) (*comment, *issue) {
	for _, i := range s.issues {
		for _, m := range i.everyComment() {
			if m.nodeID() == nodeID {
				return m, i
			}
		}
	}
	return nil, nil
}

func (s *Server) listComments(c *call) (int, any) {
	return http.StatusOK, page(c, showAll(c.issue.comments))
}

const maxCommentLength = 65536

func (s *Server) createComment(c *call) (int, any) {
	body := input[struct{ Body string }](c).Body
	if body == "" || len([]rune(body)) > maxCommentLength {
		return invalid("body is missing or too long")
	}
	m := s.newComment(c.user, body, nil)
	c.issue.comments = append(c.issue.comments, m)
	c.issue.updated = now()
	return http.StatusCreated, m.show()
}

// commentToChange returns the comment that the path names, if the caller is its author or has write access.
func (s *Server) commentToChange(c *call) (*comment, *issue) {
	m, i := s.findComment("comment-" + c.PathValue("id"))
	if m == nil || (m.author != c.user && !s.writes(c.user)) {
		return nil, nil
	}
	return m, i
}

func (s *Server) editComment(c *call) (int, any) {
	m, i := s.commentToChange(c)
	if m == nil {
		return notFound()
	}
	if m.versions == nil {
		m.versions = []object{version(m.author, m.created, m.body)}
	}
	m.body = input[struct{ Body string }](c).Body
	m.updated = now()
	m.versions = append(m.versions, version(c.user, m.updated, m.body))
	i.updated = m.updated
	return http.StatusOK, m.show()
}

func (s *Server) deleteComment(c *call) (int, any) {
	m, i := s.commentToChange(c)
	if m == nil {
		return notFound()
	}
	i.comments = slices.DeleteFunc(i.comments, func(other *comment) bool { return other == m })
	return http.StatusNoContent, nil
}

func (m *comment) addEyes(c *call) (int, any) {
	if !slices.Contains(m.eyes, c.user) {
		m.eyes = append(m.eyes, c.user)
	}
	return http.StatusOK, object{"data": object{"addReaction": object{"clientMutationId": nil}}}
}

// Seen returns the text of each comment, review and line note of an issue or a pull request, once for each 👀 on it.
func (s *Server) Seen(number int) (texts []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range s.issues[number-1].everyComment() {
		for range m.eyes {
			texts = append(texts, m.body)
		}
	}
	return texts
}
