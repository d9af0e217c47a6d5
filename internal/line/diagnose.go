package line

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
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
		return slices.ContainsFunc(base, func(b forge.Check) bool { return name(b) == name(check) && b.State == forge.CheckFailed })
	})
	switch {
	case len(ours) == 0:
		found.Found = item.CIOnBase
		return entry, nil
	case step.WasOnBase:
		found.Found = item.CIMended
		return entry, nil
	}
	// A token that may not re-run or read a job is no reason to stop.
	beyondUs := func(err error) bool {
		_, refused := errors.AsType[*forge.RefusedError](err)
		return refused || errors.Is(err, errors.ErrUnsupported) || errors.Is(err, forge.ErrNotFound)
	}
	for _, check := range ours {
		if !step.Rerun {
			break
		}
		if err := ci.Rerun(ctx, check); err == nil {
			found.Found = item.CIRerun
		} else if !beyondUs(err) {
			return entry, err
		}
	}
	if found.Found == item.CIRerun {
		return entry, nil
	}
	var names, excerpts []string
	for _, check := range ours[:min(len(ours), maxLogs)] {
		if log, err := ci.Log(ctx, check); err == nil && strings.TrimSpace(log) != "" {
			names, excerpts = append(names, check.Name), append(excerpts, s.seen.runner.Excerpt(log))
		} else if err != nil && !beyondUs(err) {
			return entry, err
		}
	}
	if len(names) > 0 {
		found.Found, found.Failure = item.CILogged, &item.Check{Command: s.redact(strings.Join(names, ", ")), Output: strings.Join(excerpts, "\n\n")}
	}
	return entry, nil
}
