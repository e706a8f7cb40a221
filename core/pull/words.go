package pull

import "time"

// Review is a request for changes that still stands.
type Review struct {
	ID               int64
	By, Body, Commit string
}

// LineComment is a review's comment on one place in a file.
type LineComment struct {
	Path string
	// Line is 0 for a comment on the whole file.
	Line int
	Body string
	By   string
}

// Comment is a comment on an issue or a pull request.
type Comment struct{ By, Body string }

// Issue is an open issue.
type Issue struct {
	Number  int
	URL     string
	Updated time.Time
}

// Labelled is an issue as it stood when a label was last put on it.
type Labelled struct {
	// By put the label on.
	By          string
	At          time.Time
	Title, Body string
	// Changed is true if the text was edited since, and the forge cannot say what it was. Title and Body are then empty.
	Changed bool
}
