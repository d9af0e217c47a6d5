package gitea

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/andon/andon/internal/forge"
)

// Checks is part of forge.CI. Gitea's Actions report as commit statuses too.
func (f *Forge) Checks(ctx context.Context, commit string) ([]forge.Check, error) {
	checks, err := f.checks(ctx, commit, sync.OnceValues(func() ([]*sdk.ActionWorkflow, error) { return f.workflows(ctx) }))
	return checks, f.explain("read the checks on "+commit, err)
}

func (f *Forge) checks(ctx context.Context, commit string, workflows func() ([]*sdk.ActionWorkflow, error)) ([]forge.Check, error) {
	if commit == "" {
		return nil, nil
	}
	// The SDK cannot ask for an order, and the default one differs from page to page.
	statuses, err := all(ctx, f, func(c *sdk.Client, page sdk.ListOptions) ([]*sdk.Status, *sdk.Response, error) {
		return fetchJSON[[]*sdk.Status](ctx, f, f.apiPath("/statuses/%s?sort=highestindex&page=%d&limit=%d", url.PathEscape(commit), page.Page, page.PageSize))(c)
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(statuses, func(a, b *sdk.Status) int {
		return cmp.Or(strings.Compare(a.Context, b.Context), cmp.Compare(b.ID, a.ID))
	})
	var checks []forge.Check
	for _, s := range slices.CompactFunc(statuses, func(a, b *sdk.Status) bool { return a.Context == b.Context }) {
		// A status's number counts those of its commit alone.
		check := forge.Check{ID: commit + "/" + formatID(s.ID), Name: s.Context, State: checkState(s.State), Description: s.Description, URL: s.TargetURL}
		if _, _, isJob := jobAt(s.TargetURL); isJob && (s.Creator == nil || s.Creator.ID == actionsID) {
			known, err := workflows()
			if err != nil {
				return nil, err
			}
			check.URL, check.Workflow = f.absolute(s.TargetURL), workflowOf(s.Context, known)
			// A job's name ends with its event, in brackets.
			event := strings.TrimSuffix(s.Context[strings.LastIndex(s.Context, "(")+1:], ")")
			check.Skipped, check.Incidental = s.State == "skipped" || s.Description == "Has been skipped", forge.IsIncidental(event)
		}
		checks = append(checks, check)
	}
	return checks, nil
}

func checkState(state sdk.StatusState) forge.CheckState {
	switch state {
	case sdk.StatusSuccess, "skipped":
		return forge.CheckPassed
	case sdk.StatusPending:
		return forge.CheckPending
	}
	return forge.CheckFailed // a warning too, as in Gitea's own branch rules
}

func (f *Forge) absolute(link string) string {
	site, _ := url.Parse(f.opts.ServerURL)
	if resolved, err := site.Parse(link); err == nil {
		return resolved.String()
	}
	return link
}

// workflows are those on the default branch; none if the server will not say.
func (f *Forge) workflows(ctx context.Context) ([]*sdk.ActionWorkflow, error) {
	found, err := call(ctx, f, func(c *sdk.Client) (*sdk.ActionWorkflowResponse, *sdk.Response, error) {
		return c.ListRepoActionWorkflows(f.opts.Owner, f.opts.Repo)
	})
	if hidden(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return found.Workflows, nil
}

// workflowOf is the file behind a status called "workflow / job (event)". It
// is empty if two workflows have that name, so that neither passes for the other.
func workflowOf(status string, workflows []*sdk.ActionWorkflow) string {
	var files []string
	for _, w := range workflows {
		if strings.HasPrefix(status, w.Name+" / ") {
			files = append(files, w.ID)
		}
	}
	if len(files) != 1 {
		return ""
	}
	return files[0]
}

// jobAt reads the link in a job's status: the run's number, and the job's place in it.
func jobAt(link string) (run int64, job int, ok bool) {
	_, rest, _ := strings.Cut(link, "/actions/runs/")
	number, place, _ := strings.Cut(rest, "/jobs/")
	job, err := strconv.Atoi(place)
	run = parseID(number)
	return run, job, err == nil && run > 0 && job >= 0
}

// SetStatus is part of forge.Forge.
func (f *Forge) SetStatus(ctx context.Context, commit string, status forge.Check) error {
	option := sdk.CreateStatusOption{State: sdk.StatusFailure, Context: status.Name, Description: fitLine(status.Description), TargetURL: status.URL}
	switch status.State {
	case forge.CheckPassed:
		option.State = sdk.StatusSuccess
	case forge.CheckPending:
		option.State = sdk.StatusPending
	}
	return f.explain("set the status "+status.Name, f.do(ctx, func(c *sdk.Client) error {
		_, _, err := c.CreateStatus(f.opts.Owner, f.opts.Repo, commit, option)
		return err
	}))
}

// Rerun is part of forge.CI. Gitea 1.25 reruns a job only from its website.
func (f *Forge) Rerun(context.Context, forge.Check) error { return errors.ErrUnsupported }

// Log is part of forge.CI.
func (f *Forge) Log(ctx context.Context, check forge.Check) (string, error) {
	const maxLog = 1 << 20
	run, job, ok := jobAt(check.URL)
	if !ok || !strings.HasPrefix(check.URL, f.opts.ServerURL+"/") {
		return "", errors.ErrUnsupported
	}
	// The website gives a public repository's logs to anyone. The API finds a
	// run by its number only for the repository's owners.
	log, err := call(ctx, f, func(*sdk.Client) ([]byte, *sdk.Response, error) {
		return f.fetch(ctx, fmt.Sprintf("/%s/actions/runs/%d/jobs/%d/logs", f.name(), run, job))
	})
	if hidden(err) {
		log, err = f.jobLog(ctx, run, job)
	}
	if hidden(err) {
		return "", errors.ErrUnsupported
	}
	return strings.ToValidUTF8(string(log[max(len(log)-maxLog, 0):]), ""), f.explain("read the log of "+check.Name, err)
}

func (f *Forge) jobLog(ctx context.Context, number int64, job int) ([]byte, error) {
	for p, err := range pages(ctx, f, func(c *sdk.Client, page sdk.ListOptions) ([]*sdk.ActionWorkflowRun, *sdk.Response, error) {
		found, response, err := c.ListRepoActionRuns(f.opts.Owner, f.opts.Repo, sdk.ListRepoActionRunsOptions{ListOptions: page})
		if err != nil {
			return nil, nil, err
		}
		return found.WorkflowRuns, response, nil
	}) {
		if err != nil {
			return nil, err
		}
		at := slices.IndexFunc(p.items, func(run *sdk.ActionWorkflowRun) bool { return run.RunNumber == number })
		if at < 0 {
			continue
		}
		jobs, err := all(ctx, f, func(c *sdk.Client, page sdk.ListOptions) ([]*sdk.ActionWorkflowJob, *sdk.Response, error) {
			found, response, err := c.ListRepoActionRunJobs(f.opts.Owner, f.opts.Repo, p.items[at].ID, sdk.ListRepoActionJobsOptions{ListOptions: page})
			if err != nil {
				return nil, nil, err
			}
			return found.Jobs, response, nil
		})
		if err != nil || job >= len(jobs) {
			return nil, cmp.Or(err, errors.ErrUnsupported)
		}
		slices.SortFunc(jobs, func(a, b *sdk.ActionWorkflowJob) int { return cmp.Compare(a.ID, b.ID) })
		return call(ctx, f, func(c *sdk.Client) ([]byte, *sdk.Response, error) {
			return c.GetRepoActionJobLogs(f.opts.Owner, f.opts.Repo, jobs[job].ID)
		})
	}
	return nil, errors.ErrUnsupported
}
