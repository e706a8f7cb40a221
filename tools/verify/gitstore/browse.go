package gitstore

import (
	"cmp"
	"context"
	"errors"
	"strings"
)

// ErrNoSuchPath means that a tree has neither a file nor a folder at a path.
var ErrNoSuchPath = errors.New("there is no such file or folder")

// Excerpt is the start of a text that may be long.
type Excerpt struct {
	Text string
	// Cut says that there is more.
	Cut bool
}

// Read returns the first bytes of a file, or of the list of the files below a folder. The top folder's path is "".
func (s Store) Read(ctx context.Context, tree Tree, path string, limit int) (Excerpt, error) {
	isFile, err := s.isFile(ctx, tree, path)
	if err != nil {
		return Excerpt{}, err
	}
	if isFile {
		return s.excerpt(ctx, limit, "cat-file", "blob", tree.at(path))
	}
	return s.excerpt(ctx, limit, "ls-tree", "-r", "--name-only", string(tree), "--", cmp.Or(path, "."))
}

// Search returns the lines at or below a path that match an extended regular expression, each as PATH:NUMBER:TEXT.
func (s Store) Search(ctx context.Context, tree Tree, path, pattern string, limit int) (Excerpt, error) {
	if _, err := s.isFile(ctx, tree, path); err != nil {
		return Excerpt{}, err
	}
	args := []string{"grep", "--line-number", "--no-color", "--no-column", "--no-textconv", "-I", "--extended-regexp"}
	args = append(args, "-e", pattern, string(tree), "--", cmp.Or(path, "."))
	found, err := s.excerpt(ctx, limit, args...)
	if answeredNo(err) {
		return Excerpt{}, nil
	}
	if err != nil {
		return Excerpt{}, err
	}
	var lines strings.Builder
	for line := range strings.Lines(found.Text) {
		lines.WriteString(strings.TrimPrefix(line, tree.at("")))
	}
	found.Text = lines.String()
	return found, nil
}

func (s Store) excerpt(ctx context.Context, limit int, args ...string) (Excerpt, error) {
	start, size, err := s.git().read(ctx, limit, args...)
	return Excerpt{Text: start, Cut: size > limit}, err
}

// isFile tells a file from a folder. Anything else is ErrNoSuchPath.
func (s Store) isFile(ctx context.Context, tree Tree, path string) (bool, error) {
	request := tree.at(strings.ReplaceAll(path, "\n", "")) + "\n"
	kind, err := s.git().withInput(request).run(ctx, "cat-file", "--batch-check=%(objecttype)")
	if err != nil {
		return false, err
	}
	if kind != "blob" && kind != "tree" {
		return false, ErrNoSuchPath
	}
	return kind == "blob", nil
}
