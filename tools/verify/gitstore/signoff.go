package gitstore

import (
	"context"
	"fmt"
	"strings"
)

const signOffTrailer = "Signed-off-by: "

// withSignOff adds the person's Signed-off-by to a message that ends in trailers, if they sign their own commits
// off. person runs git with their config, and tip is the commit whose history shows their habit.
func (s Store) withSignOff(ctx context.Context, person command, message string, tip Commit) (string, error) {
	ident, err := person.run(ctx, "var", "GIT_AUTHOR_IDENT")
	if err != nil {
		return "", fmt.Errorf("read the person's identity: %w", err)
	}
	name, rest, _ := strings.Cut(ident, " <")
	address, _, _ := strings.Cut(rest, ">")
	signsOff, err := s.signsOff(ctx, person, name, address, tip)
	if err != nil || !signsOff {
		return message, err
	}
	return fmt.Sprintf("%s\n%s%s <%s>", message, signOffTrailer, name, address), nil
}

// signsOff reports what format.signOff says. Where that is not set, it reports whether most of the person's latest
// commits are signed off. A sign-off is a statement in their name, so the habits of others do not count.
func (s Store) signsOff(ctx context.Context, person command, name, address string, tip Commit) (bool, error) {
	configured, _ := person.run(ctx, "config", "--type=bool", "format.signOff") // It fails if the key is not set.
	if configured != "" {
		return configured == "true", nil
	}
	const searched, enough = 500, 5
	args := []string{"log", "-z", "--no-show-signature", "--no-merges", "--format=%an%n%ae%n%B"}
	args = append(args, fmt.Sprint("--max-count=", searched), string(tip), "--")
	commits, err := s.git().list(ctx, args...)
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
