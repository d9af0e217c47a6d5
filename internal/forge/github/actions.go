package github

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	rest "github.com/google/go-github/v93/github"

	"github.com/andon/andon/internal/forge"
)

// job is a check run that GitHub Actions ran. Its check's ID holds all of this,
// so that acting on the check needs no read.
type job struct {
	run, id int64
	commit  string
}

const jobFormat = "job %d/%d on %s"

func (j job) checkID() string { return fmt.Sprintf(jobFormat, j.run, j.id, j.commit) }

func jobOf(check forge.Check) (job, error) {
	var j job
	if _, err := fmt.Sscanf(check.ID, jobFormat, &j.run, &j.id, &j.commit); err != nil {
		return job{}, fmt.Errorf("%s is not a job of GitHub Actions: %w", check.Name, errors.ErrUnsupported)
	}
	return j, nil
}

// Rerun runs again every failed job of the check's workflow run, since GitHub
// would refuse a second job while the first was going. For those others it
// then has nothing left to do.
func (f *Forge) Rerun(ctx context.Context, check forge.Check) error {
	j, err := jobOf(check)
	if err != nil {
		return err
	}
	replaced := func(func() time.Time) (bool, error) {
		now, err := f.Checks(ctx, j.commit)
		return err == nil && !slices.ContainsFunc(now, func(c forge.Check) bool { return c.ID == check.ID }), err
	}
	err = f.write(ctx, func() (*rest.Response, error) {
		return f.client.Actions.RerunFailedJobsByID(ctx, f.opts.Owner, f.opts.Repo, j.run)
	}, replaced)
	if answered(err, http.StatusForbidden) && !answered(err, http.StatusForbidden, "Resource not accessible") {
		switch done, lookErr := replaced(nil); {
		case done || lookErr != nil:
			err = lookErr
		case answered(err, http.StatusForbidden, "already running"):
			err = errors.New("its workflow has jobs that are still running") // no refusal, as it will pass
		}
	}
	return f.explain("run "+check.Name+" again", writesActions, err)
}

// CountRuns is part of forge.RunCounter.
func (f *Forge) CountRuns(ctx context.Context, workflow string, from, to time.Time) (passed, failed int, err error) {
	count := func(conclusion string) (int, error) {
		found, err := readOne(ctx, f, func() (*rest.WorkflowRuns, *rest.Response, error) {
			return f.client.Actions.ListWorkflowRunsByFileName(ctx, f.opts.Owner, f.opts.Repo, url.PathEscape(workflow), &rest.ListWorkflowRunsOptions{
				Status: conclusion, Created: from.Add(time.Second).UTC().Format(time.RFC3339) + ".." + to.UTC().Format(time.RFC3339),
				ListOptions: rest.ListOptions{PerPage: 1},
			})
		})
		return found.GetTotalCount(), f.explain("count the runs of "+workflow, readsActions, err)
	}
	if passed, err = count("success"); err == nil {
		failed, err = count("failure")
	}
	return passed, failed, err
}

const maxLog = 1 << 20

// logStamp is what the runner puts before each line.
var logStamp = regexp.MustCompile(`(?m)^\x{FEFF}?\d{4}-\d\d-\d\dT[\d:.]+Z `)

// Log fails with ErrNotFound once the log has expired.
func (f *Forge) Log(ctx context.Context, check forge.Check) (string, error) {
	j, err := jobOf(check)
	if err != nil {
		return "", err
	}
	var log []byte
	// A retry asks for the address again, as it lasts only a minute.
	err = f.read(ctx, func() (*rest.Response, error) {
		// The library's own method would drop GitHub's reason for a refusal.
		request, err := f.client.NewRequest(ctx, http.MethodGet, fmt.Sprintf("repos/%s/actions/jobs/%d/logs", f.name(), j.id), nil)
		if err != nil {
			return nil, err
		}
		response, err := f.client.Do(request, nil)
		if redirect, ok := errors.AsType[*rest.RedirectionError](err); ok && redirect.Location != nil {
			log, err = download(ctx, request.URL.ResolveReference(redirect.Location))
		} else if err == nil {
			err = errors.New("GitHub gave no address for it")
		}
		return response, err
	})
	if answered(err, http.StatusGone) {
		err = forge.ErrNotFound
	}
	return strings.ToValidUTF8(logStamp.ReplaceAllString(string(log), ""), ""), f.explain("read the log of "+check.Name, readsActions, err)
}

// download reads the end of a log with a client that has no token: the storage
// is another host's. The address is signed, so errors leave it out.
func download(ctx context.Context, address *url.URL) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), http.NoBody)
	if err != nil {
		return nil, errors.New("GitHub gave no usable address for it")
	}
	response, err := (&http.Client{Timeout: requestTimeout}).Do(request)
	if err != nil {
		return nil, fmt.Errorf("reach %s: %w", address.Host, errors.Unwrap(err))
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
		return tail(response.Body, maxLog)
	case http.StatusNotFound:
		return nil, forge.ErrNotFound
	}
	return nil, fmt.Errorf("%s answered %s", address.Host, response.Status)
}

// tail reads to the end, and keeps the last limit bytes.
func tail(r io.Reader, limit int) ([]byte, error) {
	var kept []byte
	for {
		part, err := io.ReadAll(io.LimitReader(r, int64(limit)))
		if err != nil || len(part) == 0 {
			return kept, err
		}
		kept = append(kept[max(0, len(kept)+len(part)-limit):], part...)
	}
}
