package gitstore

import (
	"context"
	"fmt"
	"strings"
)

const signOffTrailer = "Signed-off-by: "

// withSignOff adds the person's Signed-off-by to a message that ends in trailers, if they sign their own commits
// off. The command must run as the person. tip is the commit whose history shows their habit.
func (c command) withSignOff(ctx context.Context, message string, tip Commit) (string, error) {
	ident, err := c.run(ctx, "var", "GIT_AUTHOR_IDENT")
	if err != nil {
		return "", fmt.Errorf("read the person's identity: %w", err)
	}
	name, rest, _ := strings.Cut(ident, " <")
	address, _, _ := strings.Cut(rest, ">")
	signsOff, err := c.signsOff(ctx, name, address, tip)
	if err != nil || !signsOff {
		return message, err
	}
	return fmt.Sprintf("%s\n%s%s <%s>", message, signOffTrailer, name, address), nil
}

// signsOff reports what format.signOff says. Where that is not set, it reports whether most of the person's latest
// commits are signed off. A sign-off is a statement in their name, so the habits of others do not count.
func (c command) signsOff(ctx context.Context, name, address string, tip Commit) (bool, error) {
	configured, _ := c.run(ctx, "config", "--type=bool", "format.signOff") // It fails if the key is not set.
	if configured != "" {
		return configured == "true", nil
	}
	const searched, enough = 500, 5
	format := "--format=%an%n%ae%n%B"
	commits, err := c.list(
		ctx,
		"log",
		"-z",
		"--no-show-signature",
		fmt.Sprint("-", searched),
		"--no-merges",
		format,
		string(tip),
		"--",
	)
	if err != nil {
		return false, fmt.Errorf("read the person's latest commits: %w", err)
	}
	var own, signed int
	for _, commit := range commits {
		author, rest, _ := strings.Cut(commit, "\n")
		authorAddress, message, _ := strings.Cut(rest, "\n")
		isTheirs := author == name || strings.EqualFold(authorAddress, address)
		weWroteIt := strings.Contains(message, trailerPrefix)
		if !isTheirs || weWroteIt || own == enough {
			continue
		}
		own++
		if strings.Contains(message, "\n"+signOffTrailer) {
			signed++
		}
	}
	return 2*signed > own, nil
}
