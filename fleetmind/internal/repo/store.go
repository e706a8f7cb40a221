package repo

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/clawcrew/clawcrew/fleetmind/internal/confine"
)

// The store is a bare repository with these refs:
//
//	refs/tip                the branch, as last fetched
//	refs/plans/*            the branches of plans, with pull requests
//	refs/followed           the branch that it last took in
//	refs/tags/*             the person's tags, and in refs/remote-tags/* the remote's
//	refs/modules/*          the commits of submodules
//	refs/products/*         what the setup and the checks make of a tree
//	refs/tasks/ID/*         all that an open task needs
//
// Beside them, tasks/ID has a task's lock and its small files, and notes has those of the project.

// storeVersion is that of this layout, and of the files that we add to git's.
const (
	storeVersion = "1"
	versionFile  = "clawcrew-version"
)

var unsafeInName = regexp.MustCompile(`[^\w-]+`)

func (r Repo) storePath(names ...string) string {
	name := fmt.Sprintf(
		"%.40s-%.4x.git",
		unsafeInName.ReplaceAllString(r.Project, "_"),
		sha256.Sum256([]byte(r.Project)),
	)
	return filepath.Join(append([]string{r.Home, "stores", name}, names...)...)
}

// Objects returns the folder of the store's objects, which every clone borrows.
func (r Repo) Objects() string { return r.storePath("objects") }

// Note returns the path of a file of ours in the store, such as what the checks have found.
func (r Repo) Note(names ...string) string {
	return r.storePath(append([]string{"notes"}, names...)...)
}

// Cache returns a folder in which the project's tools keep what they download and build.
func (r Repo) Cache(name string) string {
	return filepath.Join(r.Home, "caches", strings.TrimSuffix(filepath.Base(r.storePath()), ".git"), name)
}

// exact keeps the user's global config from hiding a file from us, or refusing one.
var exact = []setting{
	{
		"core.untrackedCache",
		"false",
	},
	{"core.sparseCheckout", "false"},
	{"core.splitIndex", "false"},
	{"core.ignoreStat", "false"},
	{"core.safecrlf", "false"},
	{"merge.renormalize", "false"},
}

// store runs git in the store.
func (r Repo) store() command {
	return command{dir: r.storePath(), env: []string{"GIT_DIR=" + r.storePath()}, config: exact}
}

// checkStore returns fs.ErrNotExist if there is no store yet.
func (r Repo) checkStore() error {
	version, err := os.ReadFile(r.storePath(versionFile))
	if got := strings.TrimSpace(string(version)); err == nil && got != storeVersion {
		return Troubled(
			"newer store",
			"",
			"%s has version %.20s, and this release knows version %s; upgrade the plugin.",
			r.storePath(),
			got,
			storeVersion,
		)
	}
	return err
}

// openStore makes the store if there is none. The caller has the fetch lock.
func (r Repo) openStore(ctx context.Context) error {
	if err := r.checkStore(); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := r.Usable(ctx); err != nil {
		return err
	}
	format, err := r.theirs().run(ctx, "rev-parse", "--show-object-format")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(r.storePath(), 0o700); err != nil {
		return err
	}
	if err := initRepository(ctx, r.storePath(), format, "--bare"); err != nil {
		return err
	}
	if err := r.store().do(ctx, "config", "lfs.storage", "lfs"); err != nil { // whatever the global config says
		return err
	}
	return writeFile(r.storePath(versionFile), storeVersion+"\n")
}

func initRepository(ctx context.Context, dir, format string, options ...string) error {
	return command{dir: dir, env: []string{"GIT_DEFAULT_REF_FORMAT=files"}}.do(ctx,
		append([]string{"init", "--quiet", "--template=", "--object-format=" + format}, options...)...)
}

// setRefs changes refs of the store, all of them or none. An empty value deletes one.
func (r Repo) setRefs(ctx context.Context, refs map[string]string) error {
	defer r.lock("refs")() // Each deletion locks packed-refs.
	var script strings.Builder
	for ref, value := range refs {
		if value == "" {
			fmt.Fprintf(&script, "delete %s\n", ref)
		} else {
			fmt.Fprintf(&script, "update %s %s\n", ref, value)
		}
	}
	return r.store().withInput(script.String()).do(context.WithoutCancel(ctx), "update-ref", "--stdin")
}

// dropRefs deletes the refs below a prefix, but for so many of the newest.
func (r Repo) dropRefs(ctx context.Context, prefix string, keep int) error {
	out, err := r.store().run(ctx, "for-each-ref", "--sort=-committerdate", "--format=%(refname)", prefix)
	refs := map[string]string{}
	for i, ref := range strings.Fields(out) {
		if i >= keep {
			refs[ref] = ""
		}
	}
	if err != nil || len(refs) == 0 {
		return err
	}
	return r.setRefs(ctx, refs)
}

// Tasks returns the ids of the tasks for which the store holds something.
func (r Repo) Tasks() (ids []string) {
	entries, _ := os.ReadDir(r.storePath("tasks")) // There is none before the first task.
	for _, entry := range entries {
		ids = append(ids, entry.Name())
	}
	return ids
}

// ClearLocks removes the locks that a killed git has left in the store. Call it before this process uses the store.
func (r Repo) ClearLocks() {
	_ = filepath.WalkDir(
		r.storePath(),
		func(path string, entry fs.DirEntry, err error) error { // A lock that stays is named by the command that it stops.
			switch {
			case err != nil:
			case path == r.storePath("objects"), path == r.storePath("lfs"):
				return fs.SkipDir
			case !entry.IsDir() && strings.HasSuffix(path, ".lock"):
				_ = os.Remove(path)
			}
			return nil
		},
	)
}

// Compact packs the store. While no task is open, it also deletes all that ended tasks have left.
func (r Repo) Compact(ctx context.Context) error {
	if r.checkStore() != nil {
		return nil
	}
	defer r.lock("fetch")() // No task starts without it.
	if len(r.Tasks()) > 0 {
		return r.store().
			withConfig(setting{"gc.auto", "2000"}, setting{"gc.autoDetach", "false"}).
			do(ctx, "gc", "--quiet", "--auto")
	}
	loose, err := r.store().run(ctx, "count-objects")
	if err != nil || strings.HasPrefix(loose, "0 ") {
		return err
	}
	if err := errors.Join(
		r.dropRefs(ctx, "refs/tasks", 0),
		r.dropRefs(ctx, productRefs, 1),
		confine.RemoveAll(r.storePath("lfs")),
		confine.RemoveAll(r.storePath("tmp")),
	); err != nil {
		return err
	}
	return r.store().do(ctx, "gc", "--quiet", "--prune=now")
}

// RemoveStore removes the store and the caches, once no task has a folder.
func (r Repo) RemoveStore() error {
	return errors.Join(confine.RemoveAll(r.storePath()), confine.RemoveAll(r.Cache("")))
}

// scratch makes a folder for a command's own files.
func (r Repo) scratch() (dir string, remove func(), err error) {
	if err := os.MkdirAll(r.storePath("tmp"), 0o700); err != nil {
		return "", nil, err
	}
	dir, err = os.MkdirTemp(r.storePath("tmp"), "")
	return dir, func() { _ = os.RemoveAll(dir) }, err // Compact clears what is left.
}
