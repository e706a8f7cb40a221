package gitstore

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/clawcrew/clawcrew/tools/verify/sandbox"
)

// Store is our own bare repository for one project. It is made by the first fetch, and has these refs:
//
//	refs/tip                the line's branch, as last fetched
//	refs/plans/*            the branches of lines that start from that one
//	refs/followed           the other branch that was last fetched
//	refs/range/*            the commits of the range that was last taken
//	refs/tags/*             the person's tags, and in refs/remote-tags/* the remote's
//	refs/modules/*          the commits of submodules
//	refs/products/*         what commands make of a tree
//	refs/tasks/ID/*         all that an open work needs
//
// Beside them, tasks/ID has a work's lock and its small files, and notes has the caller's files.
type Store struct {
	// Home is our own folder. It holds the stores and caches of all projects, and the folder of each work.
	Home string
	// Project tells this store from the others in Home.
	Project string
	// Repo is where the store's objects come from.
	Repo Repository
	// CacheHome, if set, holds the caches in place of Home, so that the stores of several homes can share them.
	CacheHome string
	// Filtered says that the changes come through the person's own git, which has run its filters on them.
	Filtered bool
}

// storeVersion is the version of the layout above, and of the files that we add to git's.
const (
	storeVersion = "1"
	versionFile  = "clawcrew-version"
)

// exactConfig keeps the user's global config from hiding a file from us, or refusing one.
var exactConfig = []string{
	"core.untrackedCache=false",
	"core.sparseCheckout=false",
	"core.splitIndex=false",
	"core.ignoreStat=false",
	"core.safecrlf=false",
	"attr.tree=",
}

var unsafeInName = regexp.MustCompile(`[^\w-]+`)

// name is the project's name as a file's. The hash tells apart two projects that are spelled alike in it.
func (s Store) name() string {
	readable := unsafeInName.ReplaceAllString(s.Project, "_")
	return fmt.Sprintf("%.40s-%.4x", readable, sha256.Sum256([]byte(s.Project)))
}

func (s Store) path(names ...string) string {
	return filepath.Join(s.Home, "stores", s.name()+".git", filepath.Join(names...))
}

// Objects returns the folder of the store's objects, which every clone borrows.
func (s Store) Objects() string { return s.path("objects") }

// Note returns the path of a file that the caller keeps with the store, such as what the checks have found.
func (s Store) Note(names ...string) string { return s.path("notes", filepath.Join(names...)) }

// Cache returns a folder in which the project's tools keep what they download and build.
func (s Store) Cache(name string) string {
	return filepath.Join(cmp.Or(s.CacheHome, s.Home), "caches", s.name(), name)
}

// git runs git in the store.
func (s Store) git() command {
	return gitIn(s.path()).withEnv("GIT_DIR=" + s.path()).withConfig(exactConfig...)
}

// Exists reports whether the store has been made. A store that this release cannot use is an error.
func (s Store) Exists() (bool, error) {
	content, err := os.ReadFile(s.path(versionFile))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, fmt.Errorf("read the version of a store: %w", err)
	}
	version := strings.TrimSpace(string(content))
	if version != storeVersion {
		const reason = "%s has version %.20s, and this release knows version %s; upgrade the plugin."
		return false, Troubled(NewerStore, "", reason, s.path(), version, storeVersion)
	}
	return true, nil
}

// create makes the store if there is none. The caller has the fetch lock.
func (s Store) create(ctx context.Context) error {
	made, err := s.Exists()
	if err != nil || made {
		return err
	}
	if err := s.Repo.Usable(ctx); err != nil {
		return err
	}
	format, err := s.Repo.git().run(ctx, "rev-parse", "--show-object-format")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(s.path(), 0o700); err != nil {
		return err
	}
	if err := initRepository(ctx, s.path(), format, "--bare"); err != nil {
		return err
	}
	// Large files stay in the store, whatever the global config says.
	if err := s.git().do(ctx, "config", "lfs.storage", "lfs"); err != nil {
		return err
	}
	return writeFile(s.path(versionFile), storeVersion+"\n")
}

func initRepository(ctx context.Context, dir, objectFormat string, options ...string) error {
	args := []string{"init", "--quiet", "--template=", "--object-format=" + objectFormat}
	// We write the refs of a clone as files, whatever format the person prefers.
	git := gitIn(dir).withoutPersonsConfig().withEnv("GIT_DEFAULT_REF_FORMAT=files")
	return git.do(ctx, append(args, options...)...)
}

// Remove removes the store and the project's caches. No work may still have a folder.
func (s Store) Remove() (err error) {
	defer explain(&err, "remove the store of %s", s.Project)
	return errors.Join(sandbox.RemoveAll(s.path()), sandbox.RemoveAll(s.Cache("")))
}

// scratch makes a folder for one command's own files.
func (s Store) scratch() (dir string, remove func(), err error) {
	if err := os.MkdirAll(s.path("tmp"), 0o700); err != nil {
		return "", nil, err
	}
	dir, err = os.MkdirTemp(s.path("tmp"), "")
	if err != nil {
		return "", nil, err
	}
	remove = func() { _ = os.RemoveAll(dir) } // Compact clears what is left.
	return dir, remove, nil
}
