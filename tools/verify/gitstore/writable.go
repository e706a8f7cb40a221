package gitstore

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/text"
)

// Git only warns of a file that it cannot remove, and exits with 0. This file keeps such a file from going unnoticed.

func (f *forward) cannotWrite(output string) error {
	const reason = "The landing cannot write or remove some files in %s. " +
		"Let the gateway's user write to their folders, and see that the disk has room."
	return Troubled(CannotWrite, output, reason, f.Checkout)
}

// checkFoldersAreWritable returns a Trouble if the move would have to change a folder that we may not.
func (f *forward) checkFoldersAreWritable(deltas []delta) error {
	var closed []string
	for _, dir := range foldersWith(deltas) {
		for dir != "." && !isFolder(filepath.Join(f.Checkout, dir)) { // It is to be made, in the folder above.
			dir = path.Dir(dir)
		}
		if !mayWriteIn(filepath.Join(f.Checkout, dir)) {
			closed = append(closed, dir+"/")
		}
	}
	if len(closed) == 0 {
		return nil
	}
	closed = sortedSet(closed)
	return f.cannotWrite("These folders are read-only: " + text.Some(closed, len(closed), 20))
}

// checkRemovals returns a Trouble if a file that the move has taken out of the index is still in the checkout.
func (f *forward) checkRemovals(ctx context.Context, git command, deltas []delta) error {
	var suspects []string
	for _, d := range deltas {
		if d.now.exists() || d.was.mode == modeModule { // Git leaves a submodule's files where they are.
			continue
		}
		if exists(filepath.Join(f.Checkout, d.path)) {
			suspects = append(suspects, d.path)
		}
	}
	// The path may now lead to a new file, through a link or in another case of letters. Git knows which.
	left, err := git.untrackedAt(ctx, suspects)
	if err != nil || len(left) == 0 {
		return err
	}
	return f.cannotWrite("These files could not be removed: " + text.Some(left, len(left), 20))
}

// foldersWith returns the folders that the paths of some deltas lie in, sorted.
func foldersWith(deltas []delta) []string {
	var folders []string
	for _, d := range deltas {
		folders = append(folders, path.Dir(d.path))
	}
	return sortedSet(folders)
}

func isFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

// openFoldersFor makes writable each part of one of our folders that lies on the way to a difference between two trees.
// A worker or its tools may have made it read-only.
func (s Store) openFoldersFor(ctx context.Context, folder string, from, to Tree) error {
	deltas, err := s.git().deltas(ctx, from, to)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(folder) // A worker may have put a link where a folder was.
	if err != nil {
		return err
	}
	defer root.Close()
	for _, dir := range foldersWith(deltas) {
		if err := openWayTo(root, dir); err != nil {
			return err
		}
	}
	return nil
}

// openWayTo gives the owner all rights to a folder and to those above it, as far as they exist.
func openWayTo(root *os.Root, dir string) error {
	const ownersRights = 0o700
	var reached string
	for _, name := range slices.Concat([]string{"."}, strings.Split(dir, "/")) {
		reached = path.Join(reached, name)
		info, err := root.Lstat(reached)
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if err != nil || !info.IsDir() {
			return err
		}
		if info.Mode()&ownersRights == ownersRights {
			continue
		}
		if err := root.Chmod(reached, info.Mode()|ownersRights); err != nil {
			return err
		}
	}
	return nil
}
