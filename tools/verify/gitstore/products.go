package gitstore

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"

	"github.com/clawcrew/clawcrew/core/changeset"
)

const (
	productRefs = "refs/products"
	// maxKnownProducts is the number of trees for which the store remembers what the commands make.
	maxKnownProducts = 32
)

// Products are what some commands make of a commit's files, such as a lock file or a build's output.
// The zero value means that they make nothing.
type Products struct{ before, after Tree }

func (s Store) productRef(ctx context.Context, commit Commit, commands []string) (string, error) {
	tree, err := s.TreeOf(ctx, commit)
	if err != nil {
		return "", err
	}
	digest := sha256.Sum256(fmt.Appendf(nil, "%q", commands))
	return fmt.Sprintf("%s/%s-%.8x", productRefs, tree, digest), nil
}

// FindProducts returns what commands have made in a folder that was a copy of a commit.
func (s Store) FindProducts(ctx context.Context, folder string, commit Commit) (made Products, err error) {
	defer explain(&err, "find what the commands have made")
	l, err := s.layoutOf(ctx, commit)
	if err != nil {
		return Products{}, err
	}
	after, err := s.snapshot(ctx, folder, l, nil)
	if err != nil {
		return Products{}, err
	}
	return Products{before: l.files, after: after}, nil
}

// NoteProducts remembers what commands make of a commit's files. Call it only if they all passed.
func (s Store) NoteProducts(ctx context.Context, commit Commit, commands []string, made Products) (err error) {
	defer explain(&err, "note what the commands have made")
	ref, err := s.productRef(ctx, commit, commands)
	if err != nil {
		return err
	}
	dated, err := s.internalCommit(ctx, made.after) // A commit has a date, by which the oldest are dropped.
	if err != nil {
		return err
	}
	if err := s.setRefs(ctx, refUpdates{ref: dated}); err != nil {
		return err
	}
	return s.dropRefs(ctx, productRefs, maxKnownProducts)
}

// KnownProducts returns what NoteProducts was told for the same files and commands, if anything.
func (s Store) KnownProducts(ctx context.Context, commit Commit, commands []string) (Products, bool, error) {
	ref, err := s.productRef(ctx, commit, commands)
	if err != nil {
		return Products{}, false, err
	}
	noted, err := s.git().resolve(ctx, ref)
	if err != nil || noted == "" {
		return Products{}, false, err
	}
	l, err := s.layoutOf(ctx, commit)
	if err != nil {
		return Products{}, false, err
	}
	return Products{before: l.files, after: noted.Tree()}, true, nil
}

// subtract takes products out of the difference between two trees. It names each new file
// that it leaves out although the commands did not make exactly that file.
func (s Store) subtract(ctx context.Context, base, tree Tree, p Products) (rest Tree, leftOut []string, err error) {
	if p.after == "" {
		return tree, nil, nil
	}
	made, err := s.git().deltas(ctx, p.before, p.after)
	if err != nil {
		return "", nil, err
	}
	if len(made) == 0 {
		return tree, nil, nil
	}
	changes, err := s.git().deltas(ctx, base, tree)
	if err != nil {
		return "", nil, err
	}
	folders, err := s.foldersOf(ctx, base)
	if err != nil {
		return "", nil, err
	}
	madeAt := map[string]delta{}
	var added []string
	for _, d := range made {
		madeAt[d.path] = d
		if !d.was.exists() {
			added = append(added, d.path)
		}
	}
	products := changeset.NewProducts(added, func(folder string) bool { return folders[folder].id != "" })

	var lines []string
	for _, change := range changes {
		product := madeAt[change.path]
		switch {
		case product == change:
			lines = append(lines, change.undone())
		case !change.was.exists() && products.Has(change.path):
			lines = append(lines, change.undone())
			leftOut = append(leftOut, change.path)
		case editSameFile(product, change):
			own, err := s.withoutEdit(ctx, change.now, product)
			if err != nil {
				return "", nil, err
			}
			lines = append(lines, own.at(change.path))
		}
	}
	rest, err = s.editTree(ctx, tree, lines)
	return rest, leftOut, err
}

// editSameFile reports whether two deltas each edit the same version of a plain file.
func editSameFile(a, b delta) bool {
	return a.was == b.was && a.was.regular() && a.now.regular() && b.now.regular()
}

// withoutEdit takes the commands' edit out of a file that the worker has edited too.
// Where the two edits cannot be told apart, the file is the worker's.
func (s Store) withoutEdit(ctx context.Context, file entry, edit delta) (entry, error) {
	dir, remove, err := s.scratch()
	if err != nil {
		return entry{}, err
	}
	defer remove()
	// The worker's edit is the difference from what the commands made. It is merged into the original.
	original := filepath.Join(dir, "original")
	made := filepath.Join(dir, "made")
	edited := filepath.Join(dir, "edited")
	contents := map[string]string{}
	for path, version := range map[string]entry{original: edit.was, made: edit.now, edited: file} {
		content, _, err := s.git().read(ctx, math.MaxInt, "cat-file", "blob", version.id)
		if err != nil {
			return entry{}, err
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			return entry{}, err
		}
		contents[path] = content
	}
	args := []string{"merge-file", "--quiet"}
	if changeset.SameButForNumbers(contents[made], contents[edited]) {
		args = append(args, "--ours")
	}
	err = s.git().do(ctx, append(args, original, made, edited)...)
	if failed, ok := errors.AsType[*failure](err); ok && failed.status > 0 { // They conflict, or the file is binary.
		return file, nil
	}
	if err != nil {
		return entry{}, err
	}
	if file.mode == edit.now.mode {
		file.mode = edit.was.mode
	}
	file.id, err = s.git().run(ctx, "hash-object", "-w", "--no-filters", original)
	return file, err
}
