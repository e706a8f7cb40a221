package local

import (
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/clawcrew/clawcrew/core/plan"
)

// Issue is what a gateway knows of an issue that has a project's label. It keeps the text, which a forge may forget.
type Issue struct {
	// Asked has no Plan if the label does not count.
	plan.Asked
	// Updated is when the issue had last changed, as of the last look.
	Updated time.Time `json:"updated"`
	// Tries counts the PM's runs for it. Done says that it has a plan, or that the person has been told why not.
	Tries int  `json:"tries,omitempty"`
	Done  bool `json:"done,omitempty"`
}

func issuesFile(project string) string {
	return fmt.Sprintf("issues-%.4x.json", sha256.Sum256([]byte(project)))
}

// Issues returns a project's issues, by number.
func (d Dir) Issues(project string) (map[int]Issue, error) {
	return read[map[int]Issue](d, issuesFile(project))
}

// NoteIssues replaces what is known of a project's issues.
func (d Dir) NoteIssues(project string, all map[int]Issue) error {
	return write(d, issuesFile(project), all)
}
