package line

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/stage"
)

// maxLogs is how many failed checks' logs one repair is given.
const maxLogs = 3

// diagnose tries the explanations of red CI that cost nothing, before a model is
// asked: the base is red too, or the failure is chance.
func (s *session) diagnose(ctx context.Context, step flow.Diagnose) (item.Entry, error) {
	found := &item.Diagnosis{Commit: step.Commit, Base: step.Base, Checks: step.IDs, Found: item.CIOpaque}
	entry := item.Entry{Diagnosis: found}
	ci, ok := s.line.Forge.(forge.CI)
	if !ok {
		return entry, nil
	}
	base, err := ci.Checks(ctx, step.Base)
	if err != nil {
		return entry, err
	}
	ours := slices.DeleteFunc(slices.Clone(step.Failed), func(check forge.Check) bool {
		// Gitea ends a check's name with the event that ran it.
		name := func(c forge.Check) string {
			return strings.TrimSuffix(strings.TrimSuffix(c.Name, " (push)"), " (pull_request)")
		}
		return !step.MendsBase && slices.ContainsFunc(base, func(b forge.Check) bool { return name(b) == name(check) && b.State == forge.CheckFailed })
	})
	switch {
	case len(ours) == 0:
		found.Found = item.CIOnBase
		return entry, nil
	case step.WasOnBase:
		found.Found = item.CIMended
		return entry, nil
	}
	if step.Rerun {
		if rerun, err := rerun(ctx, ci, ours); rerun || err != nil {
			found.Found = item.CIRerun
			return entry, err
		}
	}
	if found.Failure, err = failureIn(ctx, ci, s.seen.runner, ours); found.Failure != nil {
		found.Found = item.CILogged
	}
	return entry, err
}

// beyondUs is a job that the token may not re-run or read, which is no reason to stop.
func beyondUs(err error) bool {
	_, refused := errors.AsType[*forge.RefusedError](err)
	return refused || errors.Is(err, errors.ErrUnsupported) || errors.Is(err, forge.ErrNotFound)
}

// rerun reports whether any of the checks is being run again.
func rerun(ctx context.Context, ci forge.CI, checks []forge.Check) (started bool, _ error) {
	for _, check := range checks {
		if err := ci.Rerun(ctx, check); err == nil {
			started = true
		} else if !beyondUs(err) {
			return false, err
		}
	}
	return started, nil
}

// failureIn is what the checks' logs say, or nil if none can be read.
func failureIn(ctx context.Context, ci forge.CI, runner *stage.Runner, checks []forge.Check) (*item.Check, error) {
	var names, excerpts []string
	for _, check := range checks[:min(len(checks), maxLogs)] {
		if log, err := ci.Log(ctx, check); err == nil && strings.TrimSpace(log) != "" {
			names, excerpts = append(names, check.Name), append(excerpts, runner.Excerpt(log))
		} else if err != nil && !beyondUs(err) {
			return nil, err
		}
	}
	if len(names) == 0 {
		return nil, nil
	}
	return &item.Check{Command: runner.Scanner.Redact(strings.Join(names, ", ")), Output: strings.Join(excerpts, "\n\n")}, nil
}
