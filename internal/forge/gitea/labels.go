package gitea

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/andon/andon/internal/forge"
)

// Gitea knows a label by its ID, and lets several have one name. Here, those
// whose names differ only in case, or not at all, are one label.

func labelNames(labels []*sdk.Label) []string {
	var names []string
	for _, label := range labels {
		if label != nil && !slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, label.Name) }) {
			names = append(names, label.Name)
		}
	}
	return names
}

// named is oldest first.
func named(labels []*sdk.Label, name string) []*sdk.Label {
	var found []*sdk.Label
	for _, label := range labels {
		if strings.EqualFold(label.Name, name) {
			found = append(found, label)
		}
	}
	slices.SortFunc(found, func(a, b *sdk.Label) int { return cmp.Compare(a.ID, b.ID) })
	return found
}

func (f *Forge) repoLabels(ctx context.Context) ([]*sdk.Label, error) {
	return all(ctx, f, func(c *sdk.Client, page sdk.ListOptions) ([]*sdk.Label, *sdk.Response, error) {
		return c.ListRepoLabels(f.opts.Owner, f.opts.Repo, sdk.ListLabelsOptions{ListOptions: page})
	})
}

// orgLabels are shared by an organization's repositories. A person has none.
func (f *Forge) orgLabels(ctx context.Context) ([]*sdk.Label, error) {
	labels, err := all(ctx, f, func(c *sdk.Client, page sdk.ListOptions) ([]*sdk.Label, *sdk.Response, error) {
		return c.ListOrgLabels(f.opts.Owner, sdk.ListOrgLabelsOptions{ListOptions: page})
	})
	if hidden(err) {
		return nil, nil
	}
	return labels, err
}

func (f *Forge) labelsOn(ctx context.Context, number int) ([]*sdk.Label, error) {
	return call(ctx, f, func(c *sdk.Client) ([]*sdk.Label, *sdk.Response, error) {
		return c.GetIssueLabels(f.opts.Owner, f.opts.Repo, int64(number), sdk.ListLabelsOptions{})
	})
}

func (f *Forge) addLabels(ctx context.Context, number int, wanted []forge.Label) error {
	if len(wanted) == 0 {
		return nil
	}
	const maxTries = 4
	// Gitea passes over a label that has just been deleted, and says nothing.
	present, err := f.labelsOn(ctx, number)
	for tries := 0; err == nil; tries++ {
		missing := slices.DeleteFunc(slices.Clone(wanted), func(label forge.Label) bool { return len(named(present, label.Name)) > 0 })
		if len(missing) == 0 {
			return nil
		} else if tries == maxTries {
			return refused("Gitea does not keep the label %q on #%d; check that no label excludes it", missing[0].Name, number)
		}
		var ids []int64
		if ids, err = f.labelIDs(ctx, missing); err == nil {
			present, err = call(ctx, f, func(c *sdk.Client) ([]*sdk.Label, *sdk.Response, error) {
				return c.AddIssueLabels(f.opts.Owner, f.opts.Repo, int64(number), sdk.IssueLabelsOption{Labels: ids})
			})
		}
	}
	return err
}

// MakeLabels is part of forge.LabelMaker.
func (f *Forge) MakeLabels(ctx context.Context, labels []forge.Label) error {
	_, err := f.labelIDs(ctx, labels)
	return f.explain("create labels in "+f.name(), err)
}

// labelIDs creates the labels that neither the repository nor its organization has.
func (f *Forge) labelIDs(ctx context.Context, wanted []forge.Label) ([]int64, error) {
	known, err := f.repoLabels(ctx)
	if err == nil && slices.ContainsFunc(wanted, func(label forge.Label) bool { return len(named(known, label.Name)) == 0 }) {
		var shared []*sdk.Label
		shared, err = f.orgLabels(ctx)
		known = append(known, shared...)
	}
	if err != nil {
		return nil, err
	}
	var ids []int64
	for _, label := range wanted {
		if len(named(known, label.Name)) == 0 {
			made, err := f.createLabel(ctx, label)
			if err != nil {
				return nil, err
			}
			known = append(known, made)
		}
		ids = append(ids, named(known, label.Name)[0].ID)
	}
	return ids, nil
}

// createLabel gives way to one that another process made first. Whoever can see
// ours can see that one too, so nobody has used ours.
func (f *Forge) createLabel(ctx context.Context, label forge.Label) (*sdk.Label, error) {
	oldest := func(time.Time) (*sdk.Label, bool, error) {
		known, err := f.repoLabels(ctx)
		if found := named(known, label.Name); len(found) > 0 {
			return found[0], true, nil
		}
		return nil, false, err
	}
	ours, err := create(ctx, f, func(c *sdk.Client) (*sdk.Label, *sdk.Response, error) {
		return c.CreateLabel(f.opts.Owner, f.opts.Repo, sdk.CreateLabelOption{Name: label.Name, Color: "#" + cmp.Or(label.Color, "ededed"), Description: fitLine(label.Description)})
	}, oldest)
	if err != nil {
		return nil, err
	}
	first, found, err := oldest(time.Time{})
	if !found || first.ID == ours.ID {
		return ours, err
	}
	return first, f.do(ctx, func(c *sdk.Client) error {
		_, err := c.DeleteLabel(f.opts.Owner, f.opts.Repo, ours.ID)
		return unlessGone(err)
	})
}

func (f *Forge) removeLabels(ctx context.Context, number int, names []string) error {
	if len(names) == 0 {
		return nil
	}
	present, err := f.labelsOn(ctx, number)
	if err != nil {
		return err
	}
	for _, name := range names {
		for _, label := range named(present, name) {
			err := f.do(ctx, func(c *sdk.Client) error {
				_, err := c.DeleteIssueLabel(f.opts.Owner, f.opts.Repo, int64(number), label.ID)
				return err
			})
			if err != nil && !answered(err, http.StatusUnprocessableEntity) { // the label has been deleted
				return err
			}
		}
	}
	return nil
}
