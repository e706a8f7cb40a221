package forge

import (
	"context"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"code.gitea.io/sdk/gitea"

	"github.com/clawcrew/clawcrew/core/pull"
)

var (
	// Gitea Actions ends the name of a status with the event that started the job.
	eventSuffix = regexp.MustCompile(` \((?:push|pull_request\w*)\)$`)
	// jobPage matches the end of a job's address. Its groups are the path of the job's run, and the run's number.
	jobPage = regexp.MustCompile(`(/actions/runs/(\d{1,18}))/jobs/\d+$`)
)

func (g *giteaForge) Checks(ctx context.Context, commit string) ([]pull.Check, error) {
	// The library would read only the first page.
	path := "/commits/" + url.PathEscape(commit) + "/status"
	statuses, err := collect(giteaListAt[*gitea.Status](ctx, g, path, "statuses"))
	if err != nil {
		return nil, err
	}
	var checks []pull.Check
	for _, status := range statuses {
		checks = append(checks, g.check(status))
	}
	return onePerJob(checks), nil
}

func (g *giteaForge) check(s *gitea.Status) pull.Check {
	check := pull.Check{
		Name:    eventSuffix.ReplaceAllString(s.Context, ""),
		State:   stateOf(string(s.State)),
		Summary: s.Description,
		URL:     s.TargetURL,
	}
	// Gitea Actions gives an address without a host.
	if job := jobPage.FindStringSubmatch(s.TargetURL); job != nil && strings.HasPrefix(s.TargetURL, "/") {
		check.URL = g.pages() + job[0]
		check.Job, _ = strconv.ParseInt(job[2], 10, 64) // The pattern lets only a number through.
		if s.Description == "Has been cancelled" {
			check.State = pull.Cancelled // Gitea calls that a failure, and only these words tell it from one.
		}
	}
	return check
}

// LogEnd tries the job's own page, which anyone can read in a public repository, and then
// the API, where only the repository's owner can look a job up.
func (g *giteaForge) LogEnd(ctx context.Context, check pull.Check, limit int) (string, error) {
	page := jobPage.FindStringSubmatch(check.URL)
	if check.Job == 0 || page == nil {
		return "", nil
	}
	jobPath, runPath := page[0], page[1]
	log, err := g.logEnd(ctx, g.pages()+jobPath+"/logs", limit)
	if err != nil && !isHidden(err) {
		return "", err
	}
	if log != "" {
		return log, nil
	}
	job, err := g.findJob(ctx, runPath, jobPath)
	if err != nil && !isHidden(err) {
		return "", err
	}
	if job == 0 {
		return "", nil
	}
	return g.logEnd(ctx, fmt.Sprintf("%s/actions/jobs/%d/logs", g.repo(), job), limit)
}

// findJob returns the ID by which the API knows a job, or 0. The numbers in the job's address are not IDs.
func (g *giteaForge) findJob(ctx context.Context, runPath, jobPath string) (int64, error) {
	run, err := g.findByPage(ctx, "/actions/runs", "workflow_runs", runPath)
	if err != nil || run == 0 {
		return 0, err
	}
	return g.findByPage(ctx, fmt.Sprintf("/actions/runs/%d/jobs", run), "jobs", jobPath)
}

// findByPage returns the ID of the run or the job in a list whose address ends in page, or 0.
func (g *giteaForge) findByPage(ctx context.Context, list, field, page string) (int64, error) {
	type entry struct {
		ID   int64
		Page string `json:"html_url"`
	}
	for entry, err := range giteaListAt[entry](ctx, g, list, field) {
		if err != nil {
			return 0, err
		}
		if strings.HasSuffix(entry.Page, page) {
			return entry.ID, nil
		}
	}
	return 0, nil
}

func (g *giteaForge) SetStatus(ctx context.Context, commit, name string, state pull.State, description string) error {
	status := gitea.CreateStatusOption{
		Context:     name,
		State:       gitea.StatusState(statusWords[state]),
		Description: clip(description, maxDescription),
	}
	_, _, err := g.sdk(ctx).CreateStatus(g.owner, g.name, commit, status)
	return err
}
