package verify

import (
	"errors"
	"strings"

	"github.com/clawcrew/clawcrew/core/network"
	"github.com/clawcrew/clawcrew/core/pull"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/tools/verify/gitstore"
	"github.com/clawcrew/clawcrew/tools/verify/judge"
	"github.com/clawcrew/clawcrew/tools/verify/sandbox"
)

// noVerdict is why a change could not be judged.
type noVerdict struct {
	// reason is one line, which says what is wrong and what to do.
	reason string
	// output is what another program has printed about it.
	output string
	// hosts are those that the network has refused, if that may be the cause.
	hosts []string
}

const mendCommands = "Mend the base, or name other commands with --check and --setup. They see only what is " +
	"committed; --read-path, --write-path, --pass-env, --allow-host and --local-port open more."

// advice replaces that of the judge and the store, which is for whoever runs a gateway. It follows the trouble's Cause.
var advice = map[gitstore.TroubleKind]string{
	gitstore.NoGit:        "This needs git 2.38 or later on your PATH.",
	gitstore.PartialClone: "This is a partial clone, and the files that it lacks cannot be fetched from its remote.",
	judge.DiskFull:        "The disk is full; make room.",
	judge.NoCommand:       "Put it on your PATH, outside the repository, or name other commands with --check and --setup.",
	judge.SetupFails:      mendCommands,
	judge.BranchIsRed:     mendCommands,
	judge.HostRefused:     "If it needs such a host, pass --allow-host. If not, mend the base.",
	judge.CannotCloseNetwork: "The network cannot be closed to the checks here. " + sandbox.Mend +
		". To leave it open instead, pass --open-network.",
	judge.Lacking:      "",
	judge.ServiceFails: "Mend it with --service.",
	judge.CannotConfine: "The checks cannot be kept to their folder here. " + sandbox.Mend +
		". To run them with all of your access instead, pass --unconfined.",
}

func explain(err error) noVerdict {
	const maxReason = 2000
	trouble, ok := errors.AsType[*gitstore.Trouble](err)
	if !ok {
		return noVerdict{reason: text.Line(err.Error(), maxReason)}
	}
	reason := trouble.Reason
	if ours, known := advice[trouble.Kind]; known {
		reason = strings.TrimSpace(trouble.Cause + " " + ours)
	}
	if trouble.Kind == gitstore.NoRepository {
		reason += " Name one with --repo."
	}
	return noVerdict{reason: text.Line(reason, maxReason), output: trouble.Output, hosts: trouble.Hosts}
}

func (n noVerdict) plain() string {
	line := "Not judged: " + n.reason
	if n.output == "" {
		return line
	}
	return line + " (" + text.Tail(text.Line(n.output, len(n.output)), 200) + ")"
}

func (n noVerdict) markdown() string {
	conceal := network.Concealer(n.hosts)
	notJudged := "### Not judged\n\n" + pull.Markdown(conceal(n.reason))
	if len(n.hosts) > 0 {
		return notJudged + refusalsNote(n.hosts)
	}
	return notJudged + outputBlock(n.output)
}

func (n noVerdict) json() document { return document{Error: n.reason, Output: n.output} }
