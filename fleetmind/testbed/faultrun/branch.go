package faultrun

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/clawcrew/clawcrew/fleetmind/internal/config/local"
	"github.com/clawcrew/clawcrew/fleetmind/internal/project"
	"github.com/clawcrew/clawcrew/fleetmind/internal/taskgit"
	"github.com/clawcrew/clawcrew/tools/verify/judge"
)

// Some of the tasks are in a real repository, which the gateways share through a remote.
const (
	codeProject = "code"
	codeEvery   = 5
	// check wants no file to be red, and no two to be alike. So two tasks can each pass alone, and fail together.
	check = `! grep -qs red task-* && test -z "$(cat task-* 2>/dev/null | sort | uniq -d)"`
)

func (w world) origin() string { return filepath.Join(w.Dir, "origin.git") }

func (w world) gateway(seat int) local.Dir {
	return local.In(filepath.Join(w.Dir, fmt.Sprint("gateway-", seat)))
}

func (w world) project(seat int) *project.Project {
	p := &project.Project{
		Repo: taskgit.Repo{
			Dir:     filepath.Join(w.Dir, fmt.Sprint("clone-", seat)),
			Branch:  "main",
			Remote:  "origin",
			Home:    string(w.gateway(seat)),
			Project: codeProject,
		},
		// With a concurrency above 1, its queue is checked ahead.
		Policy: judge.Policy{Checks: []string{check}, Timeout: time.Minute, Concurrency: 4},
	}
	if w.Unchecked {
		p.Policy.Checks = nil
	}
	return p
}

func (w world) shell(ctx context.Context, script string) (string, error) {
	cmd := exec.CommandContext(ctx, "sh", "-ec", script)
	cmd.Dir = w.Dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%w: %s", err, out)
	}
	return string(out), nil
}

func (w world) makeRepositories(ctx context.Context) error {
	_, err := w.shell(ctx, `
		git init -q -b main first
		git -C first -c user.name=Start -c user.email=start@localhost commit -q --allow-empty -m Start
		git clone -q --bare first origin.git
		for seat in 0 1 2; do git clone -q origin.git clone-$seat; done`)
	return err
}

// edit does an agent's work: sound, or red, or sound only until another task does the same.
func (m *member) edit(folder, id string) error {
	text := id
	switch {
	case m.strikes("red work shipped", 20), m.Unchecked:
		text = "red " + id
	case m.strikes("work shipped that may clash", 30):
		others, err := filepath.Glob(filepath.Join(folder, "task-*"))
		if err != nil {
			return err
		}
		text = fmt.Sprint("clash ", len(others)/4) // Tasks that start at about the same time write the same.
	}
	return os.WriteFile(filepath.Join(folder, "task-"+id), []byte(text+"\n"), 0o600)
}

// auditBranch runs the check on every commit of the branch, and returns the commits that name each task.
func (w world) auditBranch(ctx context.Context, report *Report) (map[string][]string, error) {
	out, err := w.shell(ctx, `
		git clone -q origin.git audit
		cd audit
		for commit in $(git rev-list --min-parents=1 main); do
			git checkout -q $commit
			if `+check+`; then colour=green; else colour=red; fi
			echo $commit $colour $(git log -1 --format='%(trailers:key=FleetMind-Task,valueonly)')
		done`)
	if err != nil {
		return nil, fmt.Errorf("check the branch's commits: %w", err)
	}
	landings := map[string][]string{}
	for line := range strings.Lines(out) {
		var commit, colour, id string
		_, err := fmt.Sscan(line, &commit, &colour, &id)
		if err != nil || colour != "green" {
			violation := "the branch has a commit that is red, or names no task: " + strings.TrimSpace(line)
			report.Violations = append(report.Violations, violation)
		}
		landings[id] = append(landings[id], commit)
		report.Landings++
	}
	return landings, nil
}
