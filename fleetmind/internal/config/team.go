package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/clawcrew/clawcrew/core/outbox"
	"github.com/clawcrew/clawcrew/core/roster"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/checks"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config/local"
	"github.com/clawcrew/clawcrew/fleetmind/internal/repo"
)

// Project is one entry of the projects block.
type Project struct {
	Repo             string        `json:"repo,omitempty" min:"1" jsonschema:"The folder of its git repository, as an absolute path. Without it, only its budgets apply."`
	Branch           string        `json:"branch,omitempty" pattern:"^[^-\\s:][^\\s:]*$" jsonschema:"The branch that tasks start from and land on. Without it, main."`
	Remote           string        `json:"remote,omitempty" pattern:"^[^-]" jsonschema:"Fetches the branch from this remote, and lands by pushing to it."`
	Follow           string        `json:"follow,omitempty" pattern:"^([^-\\s:][^\\s:]*)?$" jsonschema:"Another branch, which this one takes in before a task starts. Empty is none."`
	Setup            []string      `json:"setup,omitempty" max:"20" jsonschema:"Shell commands that ready a task's folder, and each clean copy."`
	Checks           []string      `json:"checks,omitempty" max:"20" jsonschema:"Shell commands that must all pass before work lands."`
	CheckMinutes     float64       `json:"checkTimeoutMinutes,omitempty" min:"0.01" max:"1440" jsonschema:"How long each of those commands may take. Without it, 15."`
	Path             string        `json:"path,omitempty" min:"1" jsonschema:"The PATH of its workers and checks. Without it, the gateway's, and then that of the user's login shell."`
	ReadPaths        []string      `json:"readPaths,omitempty" jsonschema:"More files and folders that workers and checks may read, as absolute paths."`
	WritePaths       []string      `json:"writePaths,omitempty" jsonschema:"More files and folders that they may read and write."`
	PassEnv          []string      `json:"passEnv,omitempty" jsonschema:"The names of more variables of the gateway's that they get."`
	Unconfined       bool          `json:"unconfined,omitempty" jsonschema:"Runs its workers and checks with all the access of the gateway's user. Off by default."`
	Tests            []string      `json:"tests,omitempty" jsonschema:"Globs of more tests, besides files with the usual names. A change that removes or weakens one needs a person."`
	Protect          []string      `json:"protect,omitempty" jsonschema:"Globs of more files that never change without a person, besides dotfiles, tools' config and lock files."`
	Results          []string      `json:"results,omitempty" jsonschema:"Globs of the JUnit XML files that its checks write, for a runner that we do not know."`
	CheckConcurrency int           `json:"checkConcurrency,omitempty" min:"1" max:"64" jsonschema:"How many runs of its checks there may be at once. Without it, half the cores, from 2 to 4."`
	Reviewer         string        `json:"reviewer,omitempty" min:"1" jsonschema:"An agent that reviews work once its checks pass."`
	AutoMerge        bool          `json:"autoMerge,omitempty" jsonschema:"Lands proven work with no sign-off, unless the task or the rule on tests asks for one. Off by default."`
	ApprovePlans     bool          `json:"approvePlans,omitempty" jsonschema:"Nothing of a plan starts until a person presses Start. Off by default."`
	PullRequests     *PullRequests `json:"pullRequests,omitempty" jsonschema:"Lands each plan on a branch of its own, and opens a pull request for it. It needs remote."`
	MaxTokens        int64         `json:"maxTokens,omitempty" min:"1" jsonschema:"The budget of each task, in tokens."`
	MaxCost          float64       `json:"maxCost,omitempty" min:"0.01" jsonschema:"The same in dollars."`
	MaxPlanCost      float64       `json:"maxPlanCost,omitempty" min:"0.01" jsonschema:"The budget of each plan, in dollars."`
	EscalateTo       string        `json:"escalateTo,omitempty" pattern:"^\\S+/\\S+$" jsonschema:"The provider/model of a task's last round, after the checks or a review have turned it down twice."`
}

// expand returns a path with a leading ~ expanded.
func expand(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		home, _ := os.UserHomeDir() // Without one, the path stays relative, and is refused.
		return filepath.Join(home, rest)
	} else if path == "" {
		return ""
	}
	return filepath.Clean(path)
}

func expandAll(paths []string) (expanded []string) {
	for _, path := range paths {
		expanded = append(expanded, expand(path))
	}
	return expanded
}

func (p *Project) dir() string { return expand(p.Repo) }

var variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// Check finds what the schema cannot.
func (p *Project) Check() error {
	if p.Repo != "" && !filepath.IsAbs(p.dir()) {
		return fmt.Errorf("repo %q is not an absolute path", p.Repo)
	}
	if p.Follow == cmp.Or(p.Branch, "main") {
		return fmt.Errorf("follow names the project's own branch, %s; name another, or leave it out", p.Follow)
	}
	for _, path := range slices.Concat(p.ReadPaths, p.WritePaths) {
		if !filepath.IsAbs(expand(path)) {
			return fmt.Errorf("%q, in readPaths or writePaths, is not an absolute path", path)
		}
	}
	for _, name := range p.PassEnv {
		if !variableName.MatchString(name) {
			name, _, _ = strings.Cut(name, "=") // What follows may be a secret.
			return fmt.Errorf("passEnv takes only the names of variables, with no value or pattern; see %q", name)
		}
	}
	for _, glob := range slices.Concat(p.Tests, p.Protect, p.Results) {
		if glob == "" || !doublestar.ValidatePattern(glob) {
			return fmt.Errorf("%q is not a glob, such as **/*_test.go", glob)
		}
	}
	if slices.ContainsFunc(
		slices.Concat(p.Setup, p.Checks),
		func(line string) bool { return strings.TrimSpace(line) == "" },
	) {
		return errors.New("a command in setup or checks is empty")
	}
	return p.checkPulls()
}

// Repositories returns the projects that have a repository.
func (c *Config) Repositories(dir local.Dir) map[string]*checks.Project {
	all := map[string]*checks.Project{}
	for name, p := range c.Projects {
		if p.Repo != "" {
			all[name] = p.Open(name, dir)
		}
	}
	return all
}

// Open returns the project's repository, and how work in it is judged.
func (p *Project) Open(name string, dir local.Dir) *checks.Project {
	return &checks.Project{
		Repo: repo.Repo{
			Dir:     p.dir(),
			Branch:  cmp.Or(p.Branch, "main"),
			Remote:  p.Remote,
			Protect: p.Protect,
			Home:    string(dir),
			Project: name,
		},
		Rules: checks.Rules{
			Reviewer: p.Reviewer, AutoMerge: p.AutoMerge, Follow: p.Follow, Pulls: p.PullRequests.settings(),
			Setup: p.Setup, Checks: p.Checks, Timeout: Minutes(cmp.Or(p.CheckMinutes, 15)),
			Tests: p.Tests, Results: p.Results, Concurrency: p.CheckConcurrency,
		},
		Access: checks.Access{
			Unconfined: p.Unconfined,
			ReadPaths:  expandAll(p.ReadPaths),
			WritePaths: expandAll(p.WritePaths),
			PassEnv:    p.PassEnv,
			Path:       p.Path,
			Private:    dir.Private(),
		},
	}
}

// Unconfined returns the projects whose workers and checks run with all the user's access.
func (c *Config) Unconfined() []string {
	return slices.DeleteFunc(
		slices.Sorted(maps.Keys(c.Projects)),
		func(name string) bool { return c.Projects[name].Repo == "" || !c.Projects[name].Unconfined },
	)
}

// Minutes returns a figure of the config as a duration.
func Minutes(n float64) time.Duration { return time.Duration(n * float64(time.Minute)) }

// Served returns the agent that the worker service wakes for each worker. Its
// error names the agents that it cannot serve, and the others are served all the same.
func (c *Config) Served() (agents map[string]string, err error) {
	agents = map[string]string{}
	if c.Worker == nil {
		return agents, nil
	}
	for _, agent := range append(strings.Fields(c.Worker.AgentID), c.Worker.AgentIDs...) {
		switch worker := c.WorkerAgentIDs[agent]; {
		case worker == "":
			err = errors.Join(
				err,
				fmt.Errorf(
					"delegationEvents names the agent %q, which workerAgentIds does not bind to a worker",
					agent,
				),
			)
		case agents[worker] != "" && agents[worker] != agent:
			err = errors.Join(
				err,
				fmt.Errorf(
					"delegationEvents names both %q and %q, which workerAgentIds binds to the one worker %q",
					agents[worker],
					agent,
					worker,
				),
			)
		default:
			agents[worker] = agent
		}
	}
	return agents, err
}

// WorkerSubjects returns the NATS subjects of all the workers that are served.
func (c *Config) WorkerSubjects() (subjects []string) {
	for _, worker := range c.Team().Served {
		subjects = append(subjects, outbox.WorkerSubjects(c.Worker.Prefix, worker)...)
	}
	return subjects
}

// Team returns what the ledger needs of the config.
func (c *Config) Team() roster.Team {
	served, _ := c.Served() // The service and doctor report the error.
	team := roster.Team{
		Workers:  map[string]string{},
		Served:   slices.Sorted(maps.Keys(served)),
		Projects: map[string]roster.Project{},
		Models:   c.models,
	}
	for _, agent := range slices.Sorted(maps.Keys(c.WorkerAgentIDs)) {
		team.Workers[c.WorkerAgentIDs[agent]] = agent
	}
	maps.Copy(team.Workers, served)
	for name, p := range c.Projects {
		team.Projects[name] = roster.Project{
			Repo:         p.dir(),
			MaxTokens:    p.MaxTokens,
			MaxCost:      p.MaxCost,
			MaxPlanCost:  p.MaxPlanCost,
			EscalateTo:   p.EscalateTo,
			ApprovePlans: p.ApprovePlans,
			PullRequests: p.PullRequests != nil,
		}
	}
	if home, named := task.ChatOf(c.HomeChat); named {
		team.Home = &home
	}
	return team
}

// Agent returns an agent as the actor that the config makes it.
func (c *Config) Agent(id string) task.Actor {
	actor := task.Actor{Name: id, Agent: true, Worker: c.WorkerAgentIDs[id]}
	for role, holds := range map[task.Role]bool{
		task.AsWorker: actor.Worker != "", task.AsReviewer: slices.Contains(c.ReviewerAgentIDs, id), task.AsPM: slices.Contains(c.PMAgentIDs, id),
	} {
		if holds && id != "" {
			actor.Roles = append(actor.Roles, role)
		}
	}
	return actor
}

// Sender returns a person in a chat as the actor that the config makes them.
func (c *Config) Sender(channel, id string) task.Actor {
	actor := task.Actor{Name: channel + ":" + id, Worker: id}
	if channel != "" && id != "" && slices.Contains(c.ReviewerSenderIDs, actor.Name) {
		actor.Roles = []task.Role{task.AsApprover}
	}
	return actor
}
