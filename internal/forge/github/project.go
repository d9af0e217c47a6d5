package github

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/redirect"
)

var _ forge.Projects = (*Forge)(nil)

const laneFields = "... on ProjectV2FieldCommon { id name } ... on ProjectV2SingleSelectField { options { id name color description } }"

type fieldNode struct {
	Type     string `json:"__typename"`
	ID, Name string
	Options  []forge.Lane
}

// Project asks for the owner as either kind, so the address need not say which.
func (f *Forge) Project(ctx context.Context, address, field string) (forge.Project, error) {
	owner, number, err := f.parseProjectURL(address)
	if err != nil {
		return forge.Project{}, err
	}
	var data struct {
		Owner struct {
			Project struct {
				ID     string
				Fields page[fieldNode]
			}
		}
	}
	// A project has at most 50 fields.
	o := newOperation("query Project")
	o.add("owner: repositoryOwner(login: %s) { ... on ProjectV2Owner { project: projectV2(number: %s) { id fields(first: 100) { nodes { __typename %s } } } } }",
		o.text(owner), o.variable("Int!", number), laneFields)
	err = f.query(ctx, o, &data)
	project := forge.Project{ID: data.Owner.Project.ID, URL: address, Field: field}
	if err == nil && project.ID == "" {
		err = problems{{Type: "NOT_FOUND"}}
	}
	for _, node := range data.Owner.Project.Fields.Nodes {
		if fold(node.Name) != fold(field) {
			continue
		}
		if project.Field, project.FieldID, project.Lanes = node.Name, node.ID, node.Options; node.Type != "ProjectV2SingleSelectField" {
			err = refused("its field %q is not of the single-select kind; name another, or a new one, in project.field", node.Name)
		}
	}
	return project, f.explainProject("read", project, err)
}

func (f *Forge) parseProjectURL(address string) (owner string, number int64, err error) {
	if u, err := url.Parse(address); err == nil && strings.EqualFold(redirect.Origin(u), f.opts.ServerURL) {
		// A view's address goes on after the number.
		if parts := strings.Split(u.Path, "/"); len(parts) >= 5 && (parts[1] == "orgs" || parts[1] == "users") && parts[3] == "projects" {
			if number, err := strconv.ParseInt(parts[4], 10, 32); err == nil {
				return parts[2], number, nil
			}
		}
	}
	return "", 0, refused("project.url is not the address of a project on this server; write it as %[1]s/orgs/NAME/projects/3 or %[1]s/users/NAME/projects/3", f.opts.ServerURL)
}

// option is a lane as GitHub takes it. One that comes without its id is made
// anew, and every card in it loses its value.
type option struct {
	ID          string `json:"id,omitempty"`
	Name        string `json:"name"`
	Color       string `json:"color"`
	Description string `json:"description"`
}

// AddLanes is part of forge.Projects.
func (f *Forge) AddLanes(ctx context.Context, project forge.Project, lanes []forge.Lane) (forge.Project, error) {
	var options []option
	for _, lane := range slices.Concat(project.Lanes, lanes) {
		options = append(options, option(lane))
	}
	o := newOperation("mutation AddLanes")
	all := o.variable("[ProjectV2SingleSelectFieldOptionInput!]", options)
	if project.FieldID == "" {
		o.add("changed: createProjectV2Field(input: {projectId: %s, name: %s, dataType: SINGLE_SELECT, singleSelectOptions: %s}) { projectV2Field { %s } }",
			o.id(project.ID), o.text(project.Field), all, laneFields)
	} else {
		o.add("changed: updateProjectV2Field(input: {fieldId: %s, singleSelectOptions: %s}) { projectV2Field { %s } }", o.id(project.FieldID), all, laneFields)
	}
	var data struct {
		Changed struct{ ProjectV2Field fieldNode }
	}
	if err := f.changeProject(ctx, o, &data); err != nil {
		return project, f.explainProject("change the fields of", project, err)
	}
	project.FieldID, project.Lanes = data.Changed.ProjectV2Field.ID, data.Changed.ProjectV2Field.Options
	return project, nil
}

// changeProject sends a mutation that is safe to repeat. It does not queue with
// the other writes, so that a slow project cannot hold up an issue's.
func (f *Forge) changeProject(ctx context.Context, o *operation, data any) error {
	return f.retry(ctx, f.post(ctx, o, data), nil)
}

// explainProject allows for GitHub saying "not found" to a token that may not see a project.
func (f *Forge) explainProject(doing string, project forge.Project, err error) error {
	if all, ok := errors.AsType[problems](err); ok && slices.ContainsFunc(all, func(p problem) bool { return unseen(p) || p.Type == "INSUFFICIENT_SCOPES" }) {
		err = refused("it does not exist, or the token may not %s it. GITHUB_TOKEN cannot reach Projects: check project.url, and set ANDON_PROJECT_TOKEN "+
			"(the Action's project_token) to a token with the project and repo scopes, or an App's with the organization's Projects permission", doing)
	}
	return f.explain(doing+" the project "+project.URL, "the project scope", err)
}

func unseen(p problem) bool { return p.Type == "NOT_FOUND" || p.Type == "FORBIDDEN" }
