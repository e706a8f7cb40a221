package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/clawcrew/clawcrew/core/network"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config/local"
	"github.com/clawcrew/clawcrew/fleetmind/internal/project"
	"github.com/clawcrew/clawcrew/fleetmind/internal/taskgit"
	"github.com/clawcrew/clawcrew/tools/verify/gitstore"
	"github.com/clawcrew/clawcrew/tools/verify/judge"
)

// Project is one entry of the projects block.
type Project struct {
	Repo             string            `json:"repo,omitempty" label:"Repository" min:"1" jsonschema:"The folder of its git repository, as an absolute path. Without it, only its budgets apply."`
	Branch           string            `json:"branch,omitempty" pattern:"^[^-\\s:][^\\s:]*$" jsonschema:"The branch that tasks start from and land on. Without it, main."`
	Remote           string            `json:"remote,omitempty" pattern:"^[^-]" jsonschema:"Fetches the branch from this remote, and lands by pushing to it."`
	Follow           string            `json:"follow,omitempty" pattern:"^([^-\\s:][^\\s:]*)?$" jsonschema:"Another branch, which this one takes in before a task starts. Empty is none."`
	Setup            []string          `json:"setup,omitempty" max:"20" jsonschema:"Shell commands that ready a task's folder, and each clean copy."`
	Services         []network.Service `json:"services,omitempty" max:"10" jsonschema:"Servers that its tests need, such as a database. Each is started after setup, for a worker and for each run of the checks."`
	Checks           []string          `json:"checks,omitempty" max:"20" jsonschema:"Shell commands that must all pass before work lands."`
	CheckMinutes     float64           `json:"checkTimeoutMinutes,omitempty" min:"0.01" max:"1440" jsonschema:"How long each of those commands may take. Without it, 15."`
	Path             string            `json:"path,omitempty" label:"PATH" min:"1" jsonschema:"The PATH of its workers and checks. Without it, the gateway's, and then that of the user's login shell."`
	ReadPaths        []string          `json:"readPaths,omitempty" jsonschema:"More files and folders that workers and checks may read, as absolute paths."`
	WritePaths       []string          `json:"writePaths,omitempty" jsonschema:"More files and folders that they may read and write."`
	PassEnv          []string          `json:"passEnv,omitempty" label:"Variables to pass" jsonschema:"The names of more variables of the gateway's that they get."`
	AllowHosts       []string          `json:"allowHosts,omitempty" max:"200" jsonschema:"More hosts that they may reach, such as api.example.com, *.example.org or db.example.net:5432."`
	LocalPorts       []int             `json:"localPorts,omitempty" max:"100" jsonschema:"The ports of this machine that they may reach."`
	OpenNetwork      bool              `json:"openNetwork,omitempty" jsonschema:"Lets them reach every host, and every port of this machine. Off by default."`
	MaxMemoryMB      int               `json:"maxMemoryMB,omitempty" label:"Max memory (MB)" min:"16" jsonschema:"How much memory a worker's commands, or one run of the checks, may use. Without it, half the machine's."`
	Unconfined       bool              `json:"unconfined,omitempty" jsonschema:"Runs its workers and checks with all the access of the gateway's user. Off by default."`
	Tests            []string          `json:"tests,omitempty" jsonschema:"Globs of more tests, besides files with the usual names. A change that removes or weakens one needs a person."`
	Protect          []string          `json:"protect,omitempty" jsonschema:"Globs of more files that never change without a person, besides dotfiles, tools' config and lock files."`
	Results          []string          `json:"results,omitempty" jsonschema:"Globs of the JUnit XML files that its checks write, for a runner that we do not know."`
	CheckConcurrency int               `json:"checkConcurrency,omitempty" min:"1" max:"64" jsonschema:"How many runs of its checks there may be at once. Without it, half the cores, from 2 to 4."`
	Mutants          *int              `json:"mutants,omitempty" min:"0" max:"100" jsonschema:"How many small faults are put into a change's lines, to see whether its tests notice. Without it, 6, or 0 with writePaths, passEnv, allowHosts, localPorts, openNetwork or unconfined."`
	Reviewer         string            `json:"reviewer,omitempty" min:"1" jsonschema:"An agent that reviews work once its checks pass."`
	AutoMerge        bool              `json:"autoMerge,omitempty" jsonschema:"Lands proven work with no sign-off, unless the task or the rule on tests asks for one. Off by default."`
	ApprovePlans     bool              `json:"approvePlans,omitempty" jsonschema:"Nothing of a plan starts until a person presses Start. Off by default."`
	PullRequests     *PullRequests     `json:"pullRequests,omitempty" jsonschema:"Lands each plan on a branch of its own, and opens a pull request for it. It needs remote."`
	MaxTokens        int64             `json:"maxTokens,omitempty" min:"1" jsonschema:"The budget of each task, in tokens."`
	MaxCost          float64           `json:"maxCost,omitempty" min:"0.01" jsonschema:"The same in dollars."`
	MaxPlanCost      float64           `json:"maxPlanCost,omitempty" min:"0.01" jsonschema:"The budget of each plan, in dollars."`
	EscalateTo       string            `json:"escalateTo,omitempty" pattern:"^\\S+/\\S+$" jsonschema:"The provider/model of a task's last round, after the checks or a review have turned it down twice."`
}

// expand returns a clean path, with a leading ~ expanded.
func expand(path string) string {
	if path == "" {
		return ""
	}
	rest, inHome := strings.CutPrefix(path, "~/")
	if !inHome {
		return filepath.Clean(path)
	}
	home, _ := os.UserHomeDir() // Without one, the path stays relative, and is refused.
	return filepath.Join(home, rest)
}

func expandAll(paths []string) (expanded []string) {
	for _, path := range paths {
		expanded = append(expanded, expand(path))
	}
	return expanded
}

func (p *Project) dir() string { return expand(p.Repo) }

func (p *Project) network() network.Policy {
	return network.Policy{Open: p.OpenNetwork, Hosts: p.AllowHosts, LocalPorts: p.LocalPorts}
}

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
	if err := p.network().Check(); err != nil {
		return err
	}
	if err := p.network().CheckServices(p.Services); err != nil {
		return err
	}
	for _, glob := range slices.Concat(p.Tests, p.Protect, p.Results) {
		if glob == "" || !doublestar.ValidatePattern(glob) {
			return fmt.Errorf("%q is not a glob, such as **/*_test.go", glob)
		}
	}
	isBlank := func(line string) bool { return strings.TrimSpace(line) == "" }
	if slices.ContainsFunc(slices.Concat(p.Setup, p.Checks), isBlank) {
		return errors.New("a command in setup or checks is empty")
	}
	return p.checkPulls()
}

// Repositories returns the projects that have a repository.
func (c *Config) Repositories(dir local.Dir) map[string]*project.Project {
	all := map[string]*project.Project{}
	var policies []judge.Policy
	for name, p := range c.Projects {
		if p.Repo != "" {
			all[name] = p.Open(name, dir)
			policies = append(policies, all[name].Policy)
		}
	}
	machine := judge.NewMachine(policies...)
	for _, opened := range all {
		opened.Machine = machine
	}
	return all
}

// Open returns the project's repository, and how work in it is judged.
func (p *Project) Open(name string, dir local.Dir) *project.Project {
	opened := &project.Project{
		Repo: taskgit.Repo{
			Dir:     p.dir(),
			Branch:  gitstore.Branch(cmp.Or(p.Branch, "main")),
			Remote:  p.Remote,
			Protect: p.Protect,
			Home:    string(dir),
			Project: name,
		},
		Policy: judge.Policy{
			Setup:       p.Setup,
			Services:    p.Services,
			Checks:      p.Checks,
			Timeout:     Minutes(cmp.Or(p.CheckMinutes, 15)),
			Tests:       p.Tests,
			Protect:     p.Protect,
			Results:     p.Results,
			Concurrency: p.CheckConcurrency,
		},
		Access: judge.Access{
			Unconfined:  p.Unconfined,
			ReadPaths:   expandAll(p.ReadPaths),
			WritePaths:  expandAll(p.WritePaths),
			PassEnv:     p.PassEnv,
			Path:        p.Path,
			Private:     dir.Private(),
			Network:     p.network(),
			MaxMemoryMB: p.MaxMemoryMB,
		},
		Reviewer:  p.Reviewer,
		Follow:    gitstore.Branch(p.Follow),
		AutoMerge: p.AutoMerge,
		Pulls:     p.PullRequests.settings(),
	}
	opened.Policy.Mutants = opened.Access.DefaultMutants()
	if p.Mutants != nil {
		opened.Policy.Mutants = *p.Mutants
		opened.MutantsChosen = true
	}
	return opened
}

// Unconfined returns the projects whose workers and checks run with all the user's access.
func (c *Config) Unconfined() (names []string) {
	for name, p := range c.Projects {
		if p.Repo != "" && p.Unconfined {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// WithOpenNetwork returns the confined projects whose workers and checks may reach every host.
func (c *Config) WithOpenNetwork() (names []string) {
	for name, p := range c.Projects {
		if p.Repo != "" && p.OpenNetwork && !p.Unconfined {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// Minutes returns a figure of the config as a duration.
func Minutes(n float64) time.Duration { return time.Duration(n * float64(time.Minute)) }
