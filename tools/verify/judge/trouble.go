package judge

import (
	"fmt"
	"os"
	"strings"

	"github.com/clawcrew/clawcrew/core/confinement"
	"github.com/clawcrew/clawcrew/core/network"
	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/tools/verify/gitstore"
	"github.com/clawcrew/clawcrew/tools/verify/sandbox"
)

// The kinds of Trouble that keep a change from being judged. Callers store these strings, so they never change.
const (
	CannotConfine gitstore.TroubleKind = "cannot confine"
	DiskFull      gitstore.TroubleKind = "disk full"
	NoCommand     gitstore.TroubleKind = "no command"
	SetupFails    gitstore.TroubleKind = "setup fails"
	BranchIsRed   gitstore.TroubleKind = "branch is red"
	// CannotCloseNetwork is for a machine that could confine commands only with their network open.
	CannotCloseNetwork gitstore.TroubleKind = "cannot close network"
	// HostRefused is for a branch whose own setup or checks fail after a refusal. The Trouble has the Hosts.
	HostRefused gitstore.TroubleKind = "host refused"
	// Lacking is for a branch that fails for want of something that its Cause names.
	Lacking      gitstore.TroubleKind = "lacking"
	ServiceFails gitstore.TroubleKind = "service fails"
	PortTaken    gitstore.TroubleKind = "port taken"
)

// The exit statuses that say more than "it failed".
const (
	killed = -1
	// notFound is the shell's status for a program that it cannot find.
	notFound = 127
)

func (j *Judge) cannotConfine(why *sandbox.Unavailable) error {
	if why.OnlyWithOpenNetwork {
		const reason = "Workers and checks now run with the network closed, and this gateway cannot close it. %s. " +
			"To leave it open instead, as earlier releases did, set the project's openNetwork: " +
			"`openclaw fleetmind setup --repo %s --open-network`."
		return gitstore.Troubled(CannotCloseNetwork, why.Error(), reason, sandbox.Mend, confinement.Quote(j.Checkout))
	}
	const reason = "This gateway cannot keep workers and checks to their folder. %s. " +
		"To run them with all of your access instead: `openclaw fleetmind setup --repo %s --unconfined`."
	return gitstore.Troubled(CannotConfine, why.Error(), reason, sandbox.Mend, confinement.Quote(j.Checkout))
}

// SetupTrouble returns the Trouble for a setup command that fails on a branch itself.
func (j *Judge) SetupTrouble(branch gitstore.Branch, failed *proof.CommandRun) error {
	return j.branchTrouble(SetupFails, fmt.Sprintf("The setup fails on a clean copy of %s", branch), failed)
}

// checksTrouble returns the Trouble for a check that fails on a branch itself.
func (j *Judge) checksTrouble(branch gitstore.Branch, failed *proof.CommandRun) error {
	what := fmt.Sprintf("The checks are already red on %s, in a clean copy of it without the change", branch)
	return j.branchTrouble(BranchIsRed, what, failed)
}

func (j *Judge) branchTrouble(kind gitstore.TroubleKind, what string, failed *proof.CommandRun) error {
	if len(failed.Refused) > 0 {
		return j.refusalTrouble(what, failed)
	}
	if failed.Lack != "" && failed.Exit != notFound {
		cause := fmt.Sprintf("%s: %s. %s", what, describeFailure(failed), failed.Lack)
		const advice = "Then run `openclaw fleetmind setup` in the repository again, with any flag that is named here."
		return gitstore.TroubledBy(Lacking, failed.Output, cause, advice)
	}
	if failed.Exit == notFound {
		const advice = "Install it on the gateway, or mend the project's path or commands."
		return gitstore.TroubledBy(NoCommand, failed.Output, describeFailure(failed)+".", advice)
	}
	cause := fmt.Sprintf("%s: %s.", what, describeFailure(failed))
	if failed.ServicePort != 0 {
		return gitstore.TroubledBy(kind, failed.Output, cause, "Mend the project's services.")
	}
	advice := "If that passes in your checkout, it needs something that a copy lacks, " +
		"such as a file that is not committed. " + j.Access.Advice() + " Mend the branch, or the project's setup."
	return gitstore.TroubledBy(kind, failed.Output, cause, advice)
}

func (j *Judge) refusalTrouble(what string, failed *proof.CommandRun) error {
	cause := text.Scrub(fmt.Sprintf("%s: %s.", what, describeFailure(failed)))
	const advice = "If it needs such a host, allow that for the project: " +
		"`openclaw fleetmind setup --repo %s --allow-host HOST`. If not, mend the branch, or the project's setup."
	return &gitstore.Trouble{
		Kind:   HostRefused,
		Cause:  cause,
		Reason: cause + " " + fmt.Sprintf(advice, confinement.Quote(j.Checkout)),
		Output: text.Scrub(failed.Output),
		Hosts:  failed.Refused,
	}
}

// describeFailure says in a few words how a command failed, and after which refusals.
func describeFailure(c *proof.CommandRun) string {
	if len(c.Refused) == 0 {
		return describeEnding(c)
	}
	return fmt.Sprintf("%s after the network had refused it %s", describeEnding(c), network.List(c.Refused))
}

func describeEnding(c *proof.CommandRun) string {
	if c.OverBound != "" {
		return fmt.Sprintf("`%s` and all that it had started were ended, because %s", c.Command, c.OverBound)
	}
	if c.ServicePort != 0 && c.Exit != notFound {
		return fmt.Sprintf("`%s` did not answer on port %d", c.Command, c.ServicePort)
	}
	switch c.Exit {
	case killed:
		return fmt.Sprintf("`%s` was killed", c.Command)
	case notFound:
		return fmt.Sprintf("`%s` names a program that is not there", c.Command)
	}
	return fmt.Sprintf("`%s` exited with status %d", c.Command, c.Exit)
}

// SpeaksOfFullDisk reports whether another program's output has the system's words for a full disk.
func SpeaksOfFullDisk(output string) bool {
	output = strings.ToLower(output)
	return strings.Contains(output, "no space left on device") || strings.Contains(output, "quota exceeded")
}

// hasRoom tries the disk that a folder is on, since a test can print what it likes.
func hasRoom(folder string) bool {
	probe := folder + ".room" // It lies outside the folder, where no check can have left a link.
	defer os.Remove(probe)
	err := os.WriteFile(probe, make([]byte, 8<<20), 0o600)
	return err == nil
}
