// Package gitread shows the history and the changes of one folder through the
// git program, which it keeps from writing anything or running anything.
package gitread

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
)

// Request is the parameters of workspace_git.
type Request struct {
	Command string `json:"command" enum:"diff,log,show,status,blame" jsonschema:"diff: the files against ref, or a range's changes. log: commits. show: one commit with its changes. status: changed and new files. blame: who last changed each line of path."`
	Ref     string `json:"ref,omitempty" max:"200" jsonschema:"A commit, branch or tag, such as HEAD~2. diff and log also take a range, such as main...HEAD. By default HEAD."`
	Path    string `json:"path,omitempty" jsonschema:"Only this file or folder. By default the whole working folder."`
	Offset  int    `json:"offset,omitempty" min:"0" jsonschema:"How many lines of the output to skip."`
}

// changes are the options of every command that prints a diff. The diff of a
// submodule's files would be made by another git, under that one's config.
const changes = "--stat=120 --patch --relative --no-color --no-ext-diff --no-textconv --submodule=short --ignore-submodules=dirty"

// commands give each command's options, what no output means, and whether it takes a range.
var commands = map[string]struct {
	options, empty string
	takesRange     bool
}{
	"diff":   {changes, "No changes. A file that git does not track yet is not in a diff; status lists those.", true},
	"show":   {changes + " --format=medium --diff-merges=first-parent", "That commit changes nothing here.", false},
	"log":    {"--no-color --no-follow --date=short --format=%h%x20%ad%x20%an:%x20%s", "No commits.", true},
	"status": {"--short --branch --ignore-submodules=dirty --untracked-files=normal", "", false},
	"blame":  {"--no-textconv --no-ignore-revs-file --date=short", "The file is empty.", false},
}

// Run answers a request for the folder. The request's Path must be clean, relative and with slashes.
func Run(ctx context.Context, folder string, request Request) (string, error) {
	command, known := commands[request.Command]
	path := cmp.Or(request.Path, ".")
	switch {
	case !known:
		return "", fmt.Errorf("%q is not one of diff, log, show, status and blame", request.Command)
	case request.Command == "blame" && path == ".":
		return "", errors.New("blame needs path, the file to show")
	case request.Command == "status" && request.Ref != "":
		return "", errors.New("status takes no ref; to compare with one, use diff")
	}
	missing, err := checkPath(folder, path)
	if err != nil {
		return "", err
	}
	repo, err := open(ctx, folder)
	if err != nil {
		return "", err
	}
	args := append([]string{request.Command}, strings.Fields(command.options)...)
	// With no ref, blame goes by the file as it is now.
	if request.Ref != "" || request.Command != "status" && request.Command != "blame" {
		commits, err := repo.resolve(ctx, cmp.Or(request.Ref, "HEAD"), command.takesRange)
		if err != nil {
			return "", err
		}
		args = append(args, commits)
	}
	// With a path, git leaves out merges and commits that change nothing there.
	if args = append(args, "--"); path != "." || !repo.atTop {
		args = append(args, path)
	}
	page := page{skip: request.Offset}
	if err := repo.stream(ctx, &page, args...); err != nil && !page.full {
		return "", err
	}
	if missing {
		command.empty = fmt.Sprintf(
			"Nothing, and there is no %q in the working folder. path takes one file or folder, and no pattern.",
			path,
		)
	}
	return page.text(command.empty), nil
}

// checkPath refuses a path that a link leads out of the folder. A missing one may be in the history.
func checkPath(folder, path string) (missing bool, err error) {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return false, err
	}
	defer root.Close()
	if _, err = root.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return true, nil
	}
	return false, err
}

// resolve turns a ref or a range into the ids of commits, so that nothing of a
// model's reaches git as an option, or names a file or a tree.
func (r *repository) resolve(ctx context.Context, ref string, takesRange bool) (string, error) {
	for _, dots := range []string{"...", ".."} {
		from, to, isRange := strings.Cut(ref, dots)
		if !isRange || strings.Contains(ref, ":") {
			continue
		}
		if !takesRange {
			return "", fmt.Errorf("ref must be one commit here, and %q is a range; diff and log take one", ref)
		}
		from, fromErr := r.resolve(ctx, cmp.Or(from, "HEAD"), false)
		to, toErr := r.resolve(ctx, cmp.Or(to, "HEAD"), false)
		return from + dots + to, cmp.Or(fromErr, toErr)
	}
	if strings.HasPrefix(ref, "-") || strings.HasPrefix(ref, "^") || strings.Contains(ref, ":") {
		return "", fmt.Errorf(
			"ref takes a commit, a branch or a tag, and no option or file: %q; pass a file as path",
			ref,
		)
	}
	id, err := r.output(ctx, "rev-parse", "--verify", "--quiet", ref+"^{commit}")
	switch {
	case err == nil || ctx.Err() != nil:
		return id, err
	case ref == "HEAD":
		return "", errors.New("this repository has no commit yet; status lists its files")
	}
	return "", fmt.Errorf("there is no commit, branch or tag named %q; log lists the commits", ref)
}
