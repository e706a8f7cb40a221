package gitstore

import (
	"context"
	"fmt"
	"os"
	"strings"
)

// tipRef is where the store has the branch that it last fetched for a line.
const tipRef = "refs/tip"

// workRefs is where the refs of each open work are, under its id.
const workRefs = "refs/tasks"

// The refs of one work. They say what its folder is, which no other machine can know.
const (
	baseRef     = "base"     // the commit that the folder's change is measured from; only a whole folder has one
	makingRef   = "making"   // the commit that a folder is being made from
	setupRef    = "setup"    // the files after the setup, on the commit that it ran on
	leavingRef  = "leaving"  // during a catch-up, the files that the folder had
	arrivingRef = "arriving" // during a catch-up, the files that the folder is to have
	shippedRef  = "shipped"  // the last change that was captured
	handedRef   = "handed"   // the tree that another machine was given
	checkedRef  = "checked"  // the last throwaway commit
	landingRef  = "landing"  // the commit that the branch is to move to
	keptRefs    = "kept/"    // each object that the caller's records or the work's branch have named
)

// refUpdates gives some refs their new objects. An empty value deletes a ref.
type refUpdates map[string]Commit

// setRefs changes refs of the store, all of them or none.
func (s Store) setRefs(ctx context.Context, updates refUpdates) error {
	var script strings.Builder
	for ref, object := range updates {
		if object == "" {
			fmt.Fprintf(&script, "delete %s\n", ref)
		} else {
			fmt.Fprintf(&script, "update %s %s\n", ref, object)
		}
	}
	unlock := s.lock(refsLock)
	defer unlock()
	return s.git().withInput(script.String()).do(context.WithoutCancel(ctx), "update-ref", "--stdin")
}

// dropRefs deletes the refs below a prefix, but for so many of the newest.
func (s Store) dropRefs(ctx context.Context, prefix string, keep int) error {
	out, err := s.git().run(ctx, "for-each-ref", "--sort=-committerdate", "--format=%(refname)", prefix)
	if err != nil {
		return err
	}
	refs := strings.Fields(out)
	if len(refs) <= keep {
		return nil
	}
	deletions := refUpdates{}
	for _, ref := range refs[keep:] {
		deletions[ref] = ""
	}
	return s.setRefs(ctx, deletions)
}

func workRef(id, name string) string { return workRefs + "/" + id + "/" + name }

func keptRef(id string, commit Commit) string { return workRef(id, keptRefs+string(commit)) }

// workPath returns the path of a small file that the store has for an id.
func (s Store) workPath(id, name string) string { return s.path("tasks", id, name) }

// OpenIDs returns the ids for which the store holds something.
func (s Store) OpenIDs() []string {
	var ids []string
	entries, _ := os.ReadDir(s.path("tasks")) // There is none before the first work.
	for _, entry := range entries {
		ids = append(ids, entry.Name())
	}
	return ids
}

// openID notes that an id is in use. From then on Compact deletes no recent object, even one without a ref.
func (s Store) openID(id string) error {
	unlock := s.lock(openLock)
	defer unlock()
	return os.MkdirAll(s.workPath(id, ""), 0o700)
}

// setWorkRefs changes some refs of an id, which are given by their short names.
func (s Store) setWorkRefs(ctx context.Context, id string, named refUpdates) error {
	if err := s.openID(id); err != nil {
		return err
	}
	updates := refUpdates{}
	for name, object := range named {
		updates[workRef(id, name)] = object
	}
	return s.setRefs(ctx, updates)
}

// Keep makes the store hold a commit and a tree until [Store.Release] is called for an id. Either may be empty.
func (s Store) Keep(ctx context.Context, id string, commit Commit, tree Tree) error {
	updates := refUpdates{}
	for _, object := range []Commit{commit, Commit(tree)} { // A ref holds a tree as well as a commit.
		if object != "" {
			updates[keptRefs+string(object)] = object
		}
	}
	return s.setWorkRefs(ctx, id, updates)
}

// Release lets go of all that the store holds for an id.
func (s Store) Release(ctx context.Context, id string) (err error) {
	defer explain(&err, "release %s from the store", id)
	if err := s.dropRefs(ctx, workRefs+"/"+id, 0); err != nil {
		return err
	}
	return os.RemoveAll(s.workPath(id, ""))
}
