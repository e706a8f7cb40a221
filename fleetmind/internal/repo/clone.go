package repo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/fleetmind/internal/confine"
)

// inFolder runs git on a folder's files, with the store as its git directory.
func (r Repo) inFolder(ctx context.Context, folder string) (command, error) {
	git, err := r.online(ctx) // LFS may have to download.
	git.dir = folder
	if r.Remote != "" {
		git = git.withConfig(setting{"remote.lfsDefault", r.Remote})
	}
	return git.withEnv("GIT_WORK_TREE=" + folder).withConfig(setting{"checkout.workers", "0"}), err
}

// refs are what a clone has besides the tags.
type refs struct {
	// branch is the one that is checked out. Without one, the head is detached.
	branch string
	// base is where the project's branch stands in it.
	base string
}

// Copy makes a clean clone at a commit that lies on tip, in place of whatever was at that path.
// None of the person's hooks or config reach it.
func (r Repo) Copy(ctx context.Context, commit, tip, folder string) error {
	if err := cmp.Or(confine.RemoveAll(folder), os.MkdirAll(folder, 0o700)); err != nil {
		return err
	}
	return r.checkOut(ctx, folder, "", commit, refs{base: tip})
}

// checkOut writes the files in which two commits differ, or all of them without the first, and gives
// the folder a new .git. It leaves other files alone, and may be repeated.
func (r Repo) checkOut(ctx context.Context, folder, from, to string, names refs) error {
	next, err := r.layoutOf(ctx, to)
	if err != nil {
		return err
	}
	var last layout
	if from != "" {
		if last, err = r.layoutOf(ctx, from); err != nil {
			return err
		}
	}
	git, err := r.inFolder(ctx, folder)
	if err = cmp.Or(err, r.takeLargeFiles(ctx, next), r.takeExcludes(ctx)); err != nil {
		return err
	}
	git, index, done, err := r.withIndex(ctx, git, last.files)
	if err != nil {
		return err
	}
	defer done()
	if err := git.writingFiles().
		do(ctx, slices.Concat([]string{"read-tree", "--reset", "-u"}, strings.Fields(last.files), []string{next.files})...); err != nil {
		return err
	}
	if from != "" || len(next.modules) > 0 { // Then our index is not the one that git would have made.
		index = ""
	}
	return r.addGitDirs(ctx, folder, next, names, index)
}

// takeExcludes has what the person's repository ignores privately ignored in ours too.
func (r Repo) takeExcludes(ctx context.Context) error {
	common, err := r.commonDir(ctx)
	if theirs := readLine(common, "info", "exclude"); err == nil && theirs != readLine(r.storePath("info", "exclude")) {
		return writeFile(r.storePath("info", "exclude"), theirs+"\n")
	}
	return err
}

// addGitDirs makes a clone of a folder that has a commit's files, and of each submodule in it.
func (r Repo) addGitDirs(ctx context.Context, folder string, l layout, names refs, index string) error {
	root, err := os.OpenRoot(folder) // A worker may have put a link where a folder was.
	if err != nil {
		return err
	}
	defer root.Close()
	for _, m := range l.modules {
		if err := root.MkdirAll(m.path, 0o777); err != nil {
			return err
		}
		if m.filled {
			if err := r.addGitDir(ctx, filepath.Join(folder, m.path), m.commit, m.commit, nil, ""); err != nil {
				return err
			}
		}
	}
	all, err := r.tags(ctx)
	if err != nil {
		return err
	}
	head := l.commit
	all[r.branchRef()], all["refs/remotes/origin/"+r.Branch] = names.base, names.base
	if names.branch != "" {
		head, all["refs/heads/"+names.branch] = "ref: refs/heads/"+names.branch, l.commit
	}
	return r.addGitDir(ctx, folder, l.commit, head, all, index)
}

// tags returns the remote's tags and the person's, by their names in a clone.
func (r Repo) tags(ctx context.Context) (map[string]string, error) {
	out, err := r.store().
		run(ctx, "for-each-ref", "--format=%(objectname) refs/tags/%(refname:lstrip=2)", "refs/remote-tags", "refs/tags")
	tags := map[string]string{}
	for line := range strings.Lines(out) {
		id, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		tags[name] = id
	}
	return tags, err
}

// cloneConfig lets a worker commit, with none of the person's keys.
const cloneConfig = "[user]\n\tname = " + ownName + "\n\temail = " + ownAddress + "\n[commit]\n\tgpgSign = false\n[tag]\n\tgpgSign = false\n"

var lfsFilterKeys = regexp.MustCompile(`^filter\.lfs\.`)

// addGitDir gives a folder a new .git that borrows the store's objects, and has no remote. The one that
// it had, with the worker's commits and stash, becomes .git/previous.
func (r Repo) addGitDir(ctx context.Context, folder, commit, head string, refs map[string]string, index string) error {
	scratch, done, err := r.scratch()
	if err != nil {
		return err
	}
	defer done()
	if err := initRepository(
		ctx,
		scratch,
		map[bool]string{false: "sha1", true: "sha256"}[len(commit) == 64],
	); err != nil {
		return err
	}
	gitDir := filepath.Join(scratch, ".git")
	var packed strings.Builder
	for _, name := range slices.Sorted(maps.Keys(refs)) {
		fmt.Fprintf(&packed, "%s %s\n", refs[name], name)
	}
	own, err := r.ownConfig(ctx)
	err = cmp.Or(err, os.Mkdir(filepath.Join(gitDir, "info"), 0o700))
	for name, text := range map[string]string{
		"HEAD": head + "\n", "packed-refs": packed.String(), "config": readLine(gitDir, "config") + "\n" + cloneConfig,
		"objects/info/alternates": r.Objects() + "\n", "info/exclude": readLine(r.storePath("info", "exclude")) + "\n",
	} {
		err = cmp.Or(err, os.WriteFile(filepath.Join(gitDir, name), []byte(text), 0o600))
	}
	if exists(r.storePath("shallow")) {
		err = cmp.Or(err, copyFile(r.storePath("shallow"), filepath.Join(gitDir, "shallow")))
	}
	git := command{dir: folder, env: []string{"GIT_DIR=" + gitDir, "GIT_WORK_TREE=" + folder}, config: exact}
	for _, s := range own.matching(lfsFilterKeys) {
		err = cmp.Or(err, git.do(ctx, "config", s.key, s.value))
	}
	if index != "" {
		err = cmp.Or(err, os.Rename(index, filepath.Join(gitDir, "index")))
	} else {
		err = cmp.Or(
			err,
			git.do(ctx, "read-tree", commit),
			git.do(ctx, "update-index", "-q", "--ignore-submodules", "--refresh"),
		)
	}
	if err != nil {
		return err
	}
	if err := os.Rename(
		filepath.Join(folder, ".git"),
		filepath.Join(gitDir, "previous"),
	); err != nil &&
		!errors.Is(err, os.ErrNotExist) {
		return err
	}
	return os.Rename(gitDir, filepath.Join(folder, ".git"))
}
