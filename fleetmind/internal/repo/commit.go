package repo

import (
	"context"
	"fmt"
	"strings"

	"github.com/clawcrew/clawcrew/core/pull"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
)

// The identity of commits that stay with us, and of all others where the person's git has none.
const (
	ownName    = "FleetMind"
	ownAddress = "fleetmind@localhost"
)

var ownIdentity = []setting{{"user.name", ownName}, {"user.email", ownAddress}}

func commitTree(ctx context.Context, git command, tree, message, signing string, parents []string) (string, error) {
	args := []string{"commit-tree", signing, tree}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	return git.withInput(strings.ReplaceAll(message, "\x00", "")+"\n").run(ctx, args...)
}

// note makes a commit that never leaves the store.
func (r Repo) note(ctx context.Context, tree string, parents ...string) (string, error) {
	return commitTree(ctx, r.store().withConfig(ownIdentity...), tree, "FleetMind", "--no-gpg-sign", parents)
}

// commit makes a commit in the store under the identity that the person's repository has.
// With sign, it is signed if that repository asks for it.
func (r Repo) commit(ctx context.Context, sign bool, tree, message string, parents ...string) (string, error) {
	theirs, err := r.theirs().readConfig(ctx)
	if err != nil {
		return "", err
	}
	git := r.theirs().withEnv("GIT_OBJECT_DIRECTORY=" + r.storePath("objects"))
	for _, own := range ownIdentity {
		if theirs.get(own.key) == "" {
			git = git.withConfig(own)
		}
	}
	if sign {
		asked, _ := git.run(ctx, "config", "--type=bool", "commit.gpgSign") // Mostly it is not set.
		sign = asked == "true"
	}
	if !sign {
		return commitTree(ctx, git, tree, message, "--no-gpg-sign", parents)
	}
	commit, err := commitTree(ctx, git, tree, message, "--gpg-sign", parents)
	if err != nil {
		err = Troubled(
			"cannot sign",
			err.Error(),
			"%s asks for signed commits, and the gateway cannot sign one. Let it use the key without a prompt, as through an agent.",
			r.Dir,
		)
	}
	return commit, err
}

// The trailers that name a task: in the commit that lands it, and in one that holds its work so far.
const (
	landedTrailer = "FleetMind-Task: "
	workTrailer   = "FleetMind-Work: "
)

func workMessage(t *task.Task) string {
	return fmt.Sprintf(
		"Work on task %s: %s\n\n%s%[1]s\nFleetMind-Worker: %[4]s",
		t.ID,
		pull.Defuse(t.Headline(60)),
		workTrailer,
		t.Worker,
	)
}

func landingMessage(t *task.Task) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s (task %s)\n\n", pull.Defuse(t.Headline(120)), t.ID)
	// Indented, the worker's words cannot pass for one of the lines below them.
	if t.Summary != "" {
		fmt.Fprintf(&b, "%s\n\n", pull.Defuse(strings.ReplaceAll(text.Quote(t.Summary, 4000), "│ ", "    ")))
	}
	if t.Git != nil {
		for _, undone := range t.Git.Undo {
			fmt.Fprintf(&b, "This reverts commit %s.\n\n", undone.Commit)
		}
	}
	fmt.Fprintf(
		&b,
		"%s%s\nFleetMind-Worker: %s\nFleetMind-Approved-By: %s",
		landedTrailer,
		t.ID,
		t.Worker,
		t.Change.ApprovedBy,
	)
	if r := t.Change.Result(task.StepReview); r != nil && r.Verdict == task.Approve {
		fmt.Fprintf(&b, "\nFleetMind-Reviewed-By: %s", r.By)
	}
	return b.String()
}

// withLine returns the newest commit among some whose message has a line that matches a basic regular expression, or "".
func (r Repo) withLine(ctx context.Context, pattern string, revisions ...string) (string, error) {
	return r.store().
		run(ctx, append([]string{"rev-list", "--max-count=1", "--basic-regexp", "--grep=^" + pattern + "$"}, revisions...)...)
}
