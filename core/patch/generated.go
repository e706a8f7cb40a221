package patch

import "regexp"

var (
	generatedName = regexp.MustCompile(
		`\.(lock|lockb|sum|snap|min\.(js|css)|(js|css)\.map|pb\.go)$|-lock\.(json|yaml)$|_pb2\.py$|(^|/)npm-shrinkwrap\.json$`,
	)
	generatedMark = regexp.MustCompile(`Code generated .* DO NOT EDIT|@generated\b`)
)

// saysGenerated reports whether a line near the top of a file has had such a mark from before the change.
// A change cannot have a file folded away by adding one.
func (l Line) saysGenerated() bool {
	const top = 5
	return l.Kind == Same && l.Number <= top && generatedMark.MatchString(l.Text)
}
