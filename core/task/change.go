package task

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/clawcrew/clawcrew/core/proof"
)

// RepoWork is what a task has only in a project with a repository.
type RepoWork struct {
	// InRepo marks such a task: its work is checked, and merged means landed.
	InRepo bool `json:"clawcrew_in_repo,omitempty"`
	// Branch is its plan's branch, in a project whose work goes by pull request. Without one, the task lands on the
	// project's branch.
	Branch string `json:"clawcrew_branch,omitempty"`
	// Paths are globs of what the task may change. With none, it may change anything.
	Paths  []string `json:"clawcrew_paths,omitempty"`
	Folder *Folder  `json:"clawcrew_folder,omitempty"`
	// Change is the work that is shipped now, and Rejected the last that a gate turned down, until there is another.
	Change   *Change  `json:"clawcrew_change,omitempty"`
	Rejected *Change  `json:"clawcrew_rejected,omitempty"`
	Landing  *Landing `json:"clawcrew_landing,omitempty"`
	// Rounds counts the ships that gates have turned down since a person last stepped in.
	Rounds int `json:"clawcrew_rounds,omitempty"`
	// Collisions counts its conflicts with the branch over the same time.
	Collisions int `json:"clawcrew_collisions,omitempty"`
	// SentBackFor is the cause that goes with the record's ReworkReason.
	SentBackFor Rejection `json:"clawcrew_sent_back_for,omitempty"`
	// NeedsTest sends its work back until a test fails without it.
	NeedsTest bool `json:"clawcrew_needs_test,omitempty"`
	// Warned are the strays that the work has been sent back for. Shipped again, they go to a person.
	Warned []string `json:"clawcrew_warned,omitempty"`
	// ShipTitle is the subject that its worker has given its commit, if any.
	ShipTitle string `json:"clawcrew_ship_title,omitempty"`
	// Earlier is the summary of the last ship, while the work is back with its worker.
	Earlier *EarlierSummary `json:"clawcrew_earlier,omitempty"`
	// Previous is the content of the last ship that was sent back.
	Previous *Content `json:"clawcrew_previous,omitempty"`
	Remarks  []Remark `json:"clawcrew_remarks,omitempty"`
	Source   *Source  `json:"clawcrew_source,omitempty"`
	// Git is set for a task whose change git makes.
	Git *GitWork `json:"clawcrew_git,omitempty"`
	// UndoneBy is the task that was last made to undo this one's work. It counts only if that task is there, and not
	// abandoned.
	UndoneBy string `json:"clawcrew_undone_by,omitempty"`
	// Revert is set while that task's revert is on the branch.
	Revert *Revert `json:"clawcrew_revert,omitempty"`
	// Followed says that it has waited once for its branch to take in another.
	Followed bool `json:"clawcrew_followed,omitempty"`

	Hosts
}

// Folder is where a task in a repository is worked on.
type Folder struct {
	// Gateway is the id of the gateway that has it, or "" once that has handed the task over.
	Gateway string `json:"gateway,omitempty"`
	Path    string `json:"path"`
}

// Change is one ship of a task in a repository, with what each gate has made of it. A new ship starts afresh.
type Change struct {
	// At and Op say which ship it is.
	At Stamp  `json:"at"`
	Op string `json:"op,omitempty"`
	Content
	// ByGit says that no worker has touched it.
	ByGit bool `json:"byGit,omitempty"`
	// Rules are the project's rules when the Proof was made.
	Rules   *Rules       `json:"rules,omitempty"`
	Proof   *proof.Proof `json:"proof,omitempty"`
	Results []Result     `json:"results,omitempty"`
	// ApprovedBy is the person who signed it off, or AutoMerged.
	ApprovedBy string `json:"approvedBy,omitempty"`
}

// ApprovedByPerson reports whether there is a change, and a person has signed it off.
func (c *Change) ApprovedByPerson() bool {
	return c != nil && c.ApprovedBy != "" && c.ApprovedBy != AutoMerged
}

// AutoMerged is the approver of work that needed no person.
const AutoMerged = "autoMerge"

// Content is what a ship delivers: the difference from a base to the files in the task's folder.
type Content struct {
	// Base is the commit that the folder was made from, or last brought up to. A ship from a worktree has none.
	Base string `json:"base,omitempty"`
	// Tree is the folder's files as they were shipped, with those of its submodules.
	Tree string `json:"tree,omitempty"`
	// Commit has the change on top of Base, less what the setup and the checks make.
	Commit string `json:"commit,omitempty"`
	// LeftOut are new files that count as made by those commands, although they made others or other content.
	LeftOut []string `json:"leftOut,omitempty"`
	// InSubmodules are changed files that Commit cannot hold.
	InSubmodules []string `json:"inSubmodules,omitempty"`
}

// ShipID identifies the work that is shipped now, so that a decision can say which ship it is for. It is "" if no work
// is shipped.
func (t *Task) ShipID() string {
	if t.Status != Shipped && t.Status != SignedOff {
		return ""
	}
	op := t.lastShip()
	if t.Change != nil {
		op = t.Change.Op
	}
	return fmt.Sprintf("%.4x", sha256.Sum256([]byte(string(t.ShippedAt)+op)))
}

// Evidence returns the change to show: the one that is shipped, or else one that was turned down.
func (t *Task) Evidence() *Change {
	if t.ShippedAt != "" {
		return t.Change
	}
	return cmp.Or(t.Change, t.Rejected)
}

// editChange replaces the change with an edited copy, since other values of the task share the old one.
func (w *RepoWork) editChange(edit func(*Change)) {
	if w.Change != nil {
		c := *w.Change
		edit(&c)
		w.Change = &c
	}
}

// FoundInRepo puts a task under the rules of its project's repository. Work that has ended, or that we saw shipped
// without a repository, stays as it is.
func FoundInRepo() Event {
	return edit(func(t *Task, _ time.Time) bool {
		ship, _ := t.Witness(Ship)
		shippedByUs := ship.Op != ""
		if t.InRepo || t.Ended() || shippedByUs {
			return false
		}
		t.InRepo = true
		if t.ShipID() != "" {
			t.enter(StageChecking)
		}
		return true
	})
}

// SetFolder records the task's folder, or that its gateway has let go of the folder.
func SetFolder(f Folder) Event {
	return edit(func(t *Task, _ time.Time) bool {
		if t.Folder != nil && *t.Folder == f {
			return false
		}
		t.Folder = &f
		t.InRepo = true
		return true
	})
}

// SetContent records the content of the shipped work, when the ship came without it or the service has tidied it.
func SetContent(content Content) Event {
	return edit(func(t *Task, _ time.Time) bool {
		known := t.Change != nil && t.Change.Commit == content.Commit && t.Change.Base == content.Base
		if known || t.ShipID() == "" || t.Intent() != nil {
			return false
		}
		if t.Change == nil {
			t.Change = &Change{At: t.ShippedAt, Op: t.lastShip()}
		}
		t.editChange(func(c *Change) { c.Content = content })
		t.Rejected = nil
		return true
	})
}
