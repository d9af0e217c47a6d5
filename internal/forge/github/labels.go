package github

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/andon/andon/internal/forge"
)

// unknownLabels are those of names that have no known id.
func (f *Forge) unknownLabels(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return f.known.labels.get(fold(name)) != "" })
}

func labelNames(labels []forge.Label) []string {
	names := make([]string, len(labels))
	for i, label := range labels {
		names[i] = label.Name
	}
	return names
}

// lookUp reads, in one request, the ids of the repository, of issues and pull
// requests, and of those of the labels that exist.
func (f *Forge) lookUp(ctx context.Context, numbers []int, labels []string) error {
	o := newOperation("query IDs")
	f.inRepository(o, "repository", "id")
	var items []string
	for i, number := range numbers {
		items = append(items, fmt.Sprintf("i%d: %s { __typename ... on Issue { id number } ... on PullRequest { id number } }", i, byNumber(number)))
	}
	if len(items) > 0 {
		f.inRepository(o, "items", items...)
	}
	var fields []string
	for i, name := range labels {
		fields = append(fields, fmt.Sprintf("l%d: label(name: %s) { %s }", i, o.text(name), labelFields))
	}
	if len(fields) > 0 {
		f.inRepository(o, "labels", fields...)
	}
	var data struct {
		Repository struct{ ID string }
		Items      map[string]itemNode
		Labels     map[string]labelNode
	}
	if err := f.query(ctx, o, &data); err != nil {
		return err
	}
	f.known.repositoryID.Store(&data.Repository.ID)
	for _, item := range data.Items {
		f.known.learnID(&item)
	}
	for _, label := range data.Labels {
		f.known.learnLabels(label)
	}
	return nil
}

// learnIDs makes sure of every id that an edit needs, and creates the labels
// that are to be added and do not exist.
func (f *Forge) learnIDs(ctx context.Context, edit forge.IssueEdit) error {
	numbers, wanted, remove := []int{edit.Number}, slices.Clone(edit.AddLabels), slices.Clone(edit.RemoveLabels)
	for _, change := range edit.PullLabels {
		if numbers = append(numbers, change.Pull); change.Remove {
			remove = append(remove, change.Label.Name)
		} else {
			wanted = append(wanted, change.Label)
		}
	}
	add, remove := labelNames(wanted), f.unknownLabels(remove)
	unread := slices.ContainsFunc(numbers, func(number int) bool { return f.known.itemID(number) == "" })
	if unread || f.known.repositoryID.Load() == nil || len(remove) > 0 {
		if err := f.lookUp(ctx, numbers, append(remove, f.unknownLabels(add)...)); err != nil {
			return err
		}
	}
	if len(f.unknownLabels(add)) == 0 {
		return nil
	}
	// An unknown label is more often missing than unread, so try to create it first.
	created := f.createLabels(ctx, append(wanted, edit.Foreseen...))
	if len(f.unknownLabels(add)) == 0 {
		return nil
	}
	if err := ignoring(created, func(problem) bool { return true }); err != nil {
		return err
	}
	if err := f.lookUp(ctx, numbers, f.unknownLabels(add)); err != nil {
		return err
	}
	if missing := f.unknownLabels(add); len(missing) > 0 {
		return cmp.Or(created, fmt.Errorf("GitHub did not create the label %q", missing[0]))
	}
	return nil
}

// MakeLabels is part of forge.LabelMaker.
func (f *Forge) MakeLabels(ctx context.Context, labels []forge.Label) (err error) {
	if unknown := f.unknownLabels(labelNames(labels)); len(unknown) > 0 {
		err = f.lookUp(ctx, nil, unknown)
	}
	if err == nil {
		// Another run may have made one meanwhile.
		err = ignoring(f.createLabels(ctx, labels), func(p problem) bool { return p.Type == "UNPROCESSABLE" })
	}
	return f.explain("create labels in "+f.name(), writesIssues, err)
}

// createLabels creates the labels that have no known id. It is safe to repeat:
// GitHub refuses a name that is taken.
func (f *Forge) createLabels(ctx context.Context, labels []forge.Label) error {
	o := newOperation("mutation CreateLabels")
	for i, label := range labels {
		repeat := slices.ContainsFunc(labels[:i], func(l forge.Label) bool { return fold(l.Name) == fold(label.Name) })
		if !repeat && f.known.labels.get(fold(label.Name)) == "" {
			o.add("l%d: createLabel(input: {repositoryId: %s, name: %s, color: %s, description: %s}) { label { %s } }",
				i, o.id(*f.known.repositoryID.Load()), o.text(label.Name), o.text(cmp.Or(label.Color, "ededed")),
				o.text(fitLine(label.Description, maxLabelDescription)), labelFields)
		}
	}
	if len(o.fields) == 0 {
		return nil
	}
	var data map[string]struct{ Label labelNode }
	err := f.write(ctx, f.post(ctx, o, &data), nil)
	for _, created := range data {
		f.known.learnLabels(created.Label)
	}
	return err
}
