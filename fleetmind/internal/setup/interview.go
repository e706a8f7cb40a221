package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/clawcrew/clawcrew/core/propose"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/tools/verify/gitstore"
	"github.com/clawcrew/clawcrew/tools/verify/sandbox"
)

// With no flags, on a terminal, setup asks for what the flags would say. The answers only fill in the Options,
// so all that follows is the same as with flags.

// interview asks what setup does not know yet, and shows the command that says the same with flags.
func (p *planner) interview(ctx context.Context) error {
	top, err := topFolder(p.Repo)
	if err != nil {
		return err
	}
	p.Repo = top

	var steps []func(context.Context) error
	if !p.hasProject() {
		steps = append(steps, p.askName, p.askBranch, p.askChecks, p.askAutoMerge, p.askApprovePlans)
	}
	if len(p.have.ReviewerSenderIDs) == 0 {
		steps = append(steps, p.askApprovers)
	}
	if len(steps) == 0 {
		return nil // A second run changes only what a flag names.
	}
	fmt.Fprintf(p.out, "This sets up a team for %s.\n", p.Repo)
	fmt.Fprint(p.out, "Enter accepts the answer in brackets. Nothing is changed until you agree, at the end.\n\n")
	for _, step := range append(steps, p.askPM) {
		if err := step(ctx); err != nil {
			return err
		}
	}
	fmt.Fprintf(p.out, "\nThe same with flags:\n  %s\n\n", p.asCommand())
	return nil
}

// topFolder returns the top folder of the git repository that a folder is in.
func topFolder(folder string) (string, error) {
	for dir := folder; ; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			return dir, nil
		}
		if dir == filepath.Dir(dir) {
			return "", fmt.Errorf("%s is not in a git repository; run this in yours, or name it with --repo", folder)
		}
	}
}

// hasProject reports whether the repository is one of the team's already.
func (p *planner) hasProject() bool {
	name, err := p.projectName()
	return err == nil && !isNewProject(p.have.Projects[name])
}

func (p *planner) askName(ctx context.Context) error {
	projects := p.have.Repositories(p.dir)
	usual := filepath.Base(p.Repo)
	for n := 2; projects[usual] != nil; n++ {
		usual = fmt.Sprint(filepath.Base(p.Repo), "-", n)
	}
	return p.put(ctx, question{words: "What is the project called?", usual: usual, take: func(name string) error {
		if other := projects[name]; other != nil {
			return fmt.Errorf("the project %s is the repository %s", name, other.Repo.Dir)
		}
		p.Project = name
		return nil
	}})
}

func (p *planner) askBranch(ctx context.Context) error {
	const words = "Which branch does work land on? A new name gives the team a branch of its own."
	repository := gitstore.Repository{Dir: p.Repo}
	if err := repository.Usable(ctx); err != nil {
		return err
	}
	usual := cmp.Or(string(repository.CheckedOut(ctx)), "main")
	return p.put(ctx, question{words: words, usual: usual, take: func(branch string) error {
		if !gitstore.Branch(branch).Valid(ctx) {
			return fmt.Errorf("git does not allow %q as the name of a branch", branch)
		}
		p.Branch = branch
		return nil
	}})
}

func (p *planner) askChecks(ctx context.Context) error {
	const words = "Which command must pass before work lands?"
	proposed, err := p.proposedChecks(ctx)
	if err != nil {
		return err
	}
	usual := strings.Join(proposed, " && ")
	return p.put(ctx, question{words: words, usual: usual, take: func(command string) error {
		if isYes(command) || isNo(command) {
			return errors.New("type a shell command, such as `make test`")
		}
		// An accepted proposal stays unset. The trial then proposes the same checks, and can offer to drop one that fails.
		if command != usual {
			p.Checks = []string{command}
		}
		return nil
	}})
}

// proposedChecks returns the checks that the trial would take for a new project, with no flag to name them.
func (p *planner) proposedChecks(ctx context.Context) ([]string, error) {
	want := p.have.Projects[p.Project]
	want.Repo = p.Repo
	want.Branch = p.Branch
	home, err := os.MkdirTemp("", "fleetmind-setup-")
	if err != nil {
		return nil, fmt.Errorf("make a folder to read the repository in: %w", err)
	}
	defer func() { _ = sandbox.RemoveAll(home) }()
	repo := want.Open(p.Project, p.dir).Repo
	repo.Home = home
	if _, err := repo.Line().Peek(ctx); err != nil { // A new branch starts from the one that is checked out.
		repo.Branch = cmp.Or(repo.Repository().CheckedOut(ctx), repo.Branch)
	}
	folder := filepath.Join(home, "copy")
	if _, err := copyBranch(ctx, repo, folder); err != nil {
		return nil, err
	}
	if err := FillFromFiles(&want, propose.Source{FS: os.DirFS(folder)}); err != nil {
		return nil, err
	}
	return want.Checks, nil
}

func (p *planner) askAutoMerge(ctx context.Context) error {
	const words = "Should work that passes its checks and its review land without your sign-off?"
	return p.put(ctx, yesOrNo(words, p.have.Projects[p.Project].AutoMerge, &p.AutoMerge))
}

func (p *planner) askApprovePlans(ctx context.Context) error {
	const words = "Should each plan wait until you press Start?"
	return p.put(ctx, yesOrNo(words, p.have.Projects[p.Project].ApprovePlans, &p.ApprovePlans))
}

// maxOffered is how many people are listed to choose from.
const maxOffered = 9

var standingWords = map[propose.Standing]string{
	propose.Owner:   "an owner of this gateway",
	propose.Allowed: "allowed in your config",
	propose.Paired:  "paired with the bot",
	propose.Wrote:   "has written to the bot",
}

func (p *planner) askApprovers(ctx context.Context) error {
	people := propose.Approvers(p.gateway.People, slices.Collect(maps.Keys(p.gateway.Channels)))
	people = people[:min(len(people), maxOffered)]
	q := question{
		words: "Who signs work off? Type channel:id, such as telegram:123456; /whoami in your chat gives the id.",
	}
	if len(people) > 0 {
		q.words = "Who signs work off? Type a number from the list, or channel:id."
		fmt.Fprintln(p.out, "The gateway knows these chats:")
	}
	for i, person := range people {
		about := standingWords[person.Standing]
		if person.Name != "" {
			about += ", as " + strconv.Quote(text.Line(person.Name, 60)) // Anyone can choose their own name.
		}
		fmt.Fprintf(p.out, "  %d. %s (%s)\n", i+1, person.Sender, about)
	}
	if propose.UsualApprover(people) {
		q.usual = "1"
	}
	q.take = func(answer string) (err error) {
		p.Approvers, err = p.approversIn(answer, people)
		return err
	}
	return p.put(ctx, q)
}

// approversIn reads an answer that names one or more people.
func (p *planner) approversIn(answer string, offered []propose.Person) (approvers []string, _ error) {
	isSeparator := func(r rune) bool { return r == ',' || unicode.IsSpace(r) }
	channels := slices.Sorted(maps.Keys(p.gateway.Channels))
	for _, word := range strings.FieldsFunc(answer, isSeparator) {
		number, _ := strconv.Atoi(word) // A word that is no number gives 0.
		channel, _, _ := strings.Cut(word, ":")
		switch {
		case number >= 1 && number <= len(offered):
			word = offered[number-1].Sender
		case !sender.MatchString(word):
			return nil, fmt.Errorf("%q is not in the list, and is not channel:id, such as telegram:123456", word)
		case len(channels) > 0 && !slices.Contains(channels, channel):
			return nil, fmt.Errorf("the gateway has no channel %s; it has %s", channel, strings.Join(channels, ", "))
		}
		approvers = propose.Union(approvers, word)
	}
	if len(approvers) == 0 {
		return nil, errors.New("it names nobody")
	}
	return approvers, nil
}

// askPM asks only if the gateway's routing leaves the choice open.
func (p *planner) askPM(ctx context.Context) error {
	firstApprover := slices.Concat(p.have.ReviewerSenderIDs, p.Approvers)[0]
	if p.choosePM(firstApprover) == nil {
		return nil
	}
	words := "Which agent plans the work? There are: " + strings.Join(p.gateway.AgentIDs(), ", ") + "."
	return p.put(ctx, question{words: words, take: func(agent string) error {
		if !p.gateway.Has(agent) {
			return fmt.Errorf("the gateway has no agent %q", agent)
		}
		p.PM = agent
		return nil
	}})
}
