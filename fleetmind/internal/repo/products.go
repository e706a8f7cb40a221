package repo

import (
	"cmp"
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
	// keptProducts is for how many trees the store remembers what the commands make.
	keptProducts = 32
)

// Products are what some commands make of a commit's files. The zero value is nothing.
type Products struct{ before, after string }

func (r Repo) productRef(ctx context.Context, commit string, commands []string) (string, error) {
	tree, err := r.TreeOf(ctx, commit)
	return fmt.Sprintf("%s/%s-%.8x", productRefs, tree, sha256.Sum256(fmt.Appendf(nil, "%q", commands))), err
}

// KnownProducts returns what NoteProducts has found for the same files and commands, if anything.
func (r Repo) KnownProducts(ctx context.Context, commit string, commands []string) (p Products, known bool, err error) {
	ref, err := r.productRef(ctx, commit, commands)
	if err != nil {
		return p, false, err
	}
	if p.after, err = r.store().resolve(ctx, ref); p.after == "" {
		return p, false, err
	}
	l, err := r.layoutOf(ctx, commit)
	p.before = l.files
	return p, true, err
}

// NoteProducts finds what commands have made in a copy of a commit, and remembers that if they all passed.
func (r Repo) NoteProducts(
	ctx context.Context,
	folder, commit string,
	commands []string,
	passed bool,
) (Products, error) {
	l, err := r.layoutOf(ctx, commit)
	if err != nil {
		return Products{}, err
	}
	after, err := r.snapshot(ctx, folder, l, nil)
	if err != nil || !passed {
		return Products{l.files, after}, err
	}
	ref, refErr := r.productRef(ctx, commit, commands)
	note, err := r.note(ctx, after)
	if err = cmp.Or(refErr, err); err != nil {
		return Products{}, err
	}
	return Products{
			l.files,
			after,
		}, cmp.Or(
			r.setRefs(ctx, map[string]string{ref: note}),
			r.dropRefs(ctx, productRefs, keptProducts),
		)
}

// subtract takes products out of the difference between two trees. It names each new file that it
// leaves out although the commands did not make exactly that.
func (r Repo) subtract(ctx context.Context, base, tree string, p Products) (rest string, leftOut []string, err error) {
	if p.after == "" {
		return tree, nil, nil
	}
	made, err := r.store().deltas(ctx, p.before, p.after)
	if err != nil || len(made) == 0 {
		return tree, nil, err
	}
	changes, changesErr := r.store().deltas(ctx, base, tree)
	folders, err := r.entriesOf(ctx, base, "-d")
	if err = cmp.Or(changesErr, err); err != nil {
		return "", nil, err
	}
	byPath := map[string]delta{}
	var added, entries []string
	for _, d := range made {
		if byPath[d.path] = d; !d.was.exists() {
			added = append(added, d.path)
		}
	}
	products := changeset.NewProducts(added, func(folder string) bool { return folders[folder].id != "" })
	for _, change := range changes {
		switch product := byPath[change.path]; {
		case product == change:
			entries = append(entries, change.was.at(change.path))
		case !change.was.exists() && products.Has(change.path):
			entries, leftOut = append(entries, change.was.at(change.path)), append(leftOut, change.path)
		case product.was == change.was && product.was.regular() && product.now.regular() && change.now.regular():
			own, err := r.withoutEdit(ctx, change.now, product)
			if err != nil {
				return "", nil, err
			}
			entries = append(entries, own.at(change.path))
		}
	}
	rest, err = r.edit(ctx, tree, entries)
	return rest, leftOut, err
}

// withoutEdit takes the commands' edit out of a file that the worker has edited too.
// Where the two cannot be told apart, the file is the worker's.
func (r Repo) withoutEdit(ctx context.Context, file entry, edit delta) (entry, error) {
	dir, done, err := r.scratch()
	if err != nil {
		return file, err
	}
	defer done()
	var texts, names [3]string
	for i, version := range []entry{edit.was, edit.now, file} {
		names[i] = filepath.Join(dir, fmt.Sprint(i))
		if texts[i], _, err = r.store().read(ctx, math.MaxInt, "cat-file", "blob", version.id); err != nil {
			return file, err
		}
		if err := os.WriteFile(names[i], []byte(texts[i]), 0o600); err != nil {
			return file, err
		}
	}
	args := []string{"merge-file", "--quiet"}
	if changeset.SameButForNumbers(texts[1], texts[2]) {
		args = append(args, "--ours")
	}
	err = r.store().do(ctx, append(args, names[:]...)...)
	if f, failed := errors.AsType[*failure](err); failed && f.status > 0 { // They conflict, or the file is binary.
		return file, nil
	} else if err != nil {
		return file, err
	}
	if file.mode == edit.now.mode {
		file.mode = edit.was.mode
	}
	file.id, err = r.store().run(ctx, "hash-object", "-w", "--no-filters", names[0])
	return file, err
}
