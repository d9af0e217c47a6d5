package hub

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
)

func projectsFeature() feature {
	return feature{fields: map[string]resolver{
		"Query.repositoryOwner":                  projectOwner,
		"Query.node":                             projectOrNode,
		"Issue.projectItems":                     projectItems,
		"PullRequest.projectItems":               projectItems,
		"Mutation.createProjectV2Field":          onProject("CreateProjectV2Field", "projectV2Field", createField),
		"Mutation.updateProjectV2Field":          onProject("UpdateProjectV2Field", "projectV2Field", updateField),
		"Mutation.addProjectV2ItemById":          onProject("AddProjectV2ItemById", "item", addCard),
		"Mutation.updateProjectV2ItemFieldValue": onProject("UpdateProjectV2ItemFieldValue", "projectV2Item", moveCard),
	}}
}

func projectOwner(v *view, _ *object, a *args) any {
	owns := sameName(a.string("login"))
	first := v.hub.project(func(p *Project) bool { return owns(p.owner) })
	if first == nil {
		return nil
	}
	return &object{map[bool]string{true: "User", false: "Organization"}[first.ofUser], func(name string, a *args) any {
		if name != "projectV2" {
			return errUnserved
		}
		number := a.int("number")
		p := v.hub.project(func(p *Project) bool { return owns(p.owner) && p.number == number })
		if p == nil || p.admits(v.actor, "read") != nil {
			return unresolved("a ProjectV2 with the number %d", number)
		}
		return v.project(p)
	}}
}

func projectOrNode(v *view, query *object, a *args) any {
	id := a.string("id")
	if p := v.hub.project(func(p *Project) bool { return p.id == key(id, "PVT") }); p != nil && p.admits(v.actor, "read") == nil {
		return v.project(p)
	}
	return query.field("node", a)
}

func projectItems(v *view, issue *object, a *args) any {
	var items []*object
	for _, p := range v.hub.projects.all {
		for _, c := range p.cards {
			if c.Elsewhere || c.Number != issue.field("number", nil) {
				continue
			}
			if err := p.admits(v.actor, "read"); err != nil {
				items = append(items, failed(err))
			} else {
				items = append(items, v.card(p, c))
			}
		}
	}
	return connection("ProjectV2Item", a, items, func(o *object) *object { return o })
}

func (v *view) project(p *Project) *object {
	return &object{"ProjectV2", func(name string, a *args) any {
		switch name {
		case "id":
			return nodeID("PVT", p.id)
		case "fields":
			return connection("ProjectV2FieldConfiguration", a, p.fields, fieldObject)
		case "items":
			shown := slices.DeleteFunc(slices.Clone(p.cards), func(c *card) bool { return c.Archived })
			return connection("ProjectV2Item", a, shown, func(c *card) *object { return v.card(p, c) })
		}
		return errUnserved
	}}
}

func fieldObject(f *projectField) *object {
	values := map[string]any{"id": nodeID("PVTF", f.id), "name": f.name}
	if f.options == nil {
		return fields("ProjectV2Field", values)
	}
	var options []*object
	for _, o := range f.options {
		options = append(options, fields("ProjectV2SingleSelectFieldOption", map[string]any{"id": o.ID, "name": o.Name, "color": o.Color, "description": o.Description}))
	}
	values["options"] = options
	return fields("ProjectV2SingleSelectField", values)
}

func (v *view) card(p *Project, c *card) *object {
	return &object{"ProjectV2Item", func(name string, a *args) any {
		switch name {
		case "id":
			return nodeID("PVTI", c.id)
		case "isArchived":
			return c.Archived
		case "project":
			return v.project(p)
		case "content":
			return v.cardContent(c)
		case "fieldValueByName":
			if option := c.value(p.field(a.string("name"))); option != nil {
				return fields("ProjectV2ItemFieldSingleSelectValue", map[string]any{"name": option.Name, "optionId": option.ID})
			}
			return nil
		}
		return errUnserved
	}}
}

func (v *view) cardContent(c *card) any {
	switch {
	case c.Number == 0:
		return fields("DraftIssue", nil)
	case c.Hidden:
		return refuse(http.StatusForbidden, "Resource not accessible by personal access token")
	case c.Elsewhere:
		return fields("Issue", map[string]any{"number": c.Number, "repository": fields("Repository", map[string]any{"id": nodeID("R", repoID+1)})})
	case v.issue(c.Number) == nil:
		return nil
	}
	return v.item(v.issue(c.Number))
}

// onProject is a mutation of the project that its input names, by itself or by one of its fields.
func onProject(name, field string, change func(*view, *Project, *args) (*object, error)) resolver {
	return func(v *view, _ *object, a *args) any {
		in := a.object("input")
		id := in.stringOr("projectId", in.string("fieldId"))
		p := v.hub.project(func(p *Project) bool { return p.id == key(id, "PVT") || p.fieldByID(id) != nil })
		if p == nil {
			return noNode(id)
		}
		if err := p.admits(v.actor, "write"); err != nil {
			return err
		}
		changed, err := change(v, p, in)
		if err != nil {
			return err
		}
		return fields(name+"Payload", map[string]any{"clientMutationId": in.get("clientMutationId"), field: changed})
	}
}

func (p *Project) fieldByID(id string) *projectField {
	if found := find(p.fields, func(f *projectField) bool { return f.id == key(id, "PVTF") }); found != nil {
		return *found
	}
	return nil
}

func givenOptions(in *args) (options []Option) {
	list, _ := in.get("singleSelectOptions").([]any)
	for _, element := range list {
		values, _ := element.(map[string]any)
		given := &args{values: values}
		options = append(options, Option{given.string("id"), given.string("name"), given.string("color"), given.string("description")})
	}
	return options
}

func createField(v *view, p *Project, in *args) (*object, error) {
	field := &projectField{id: v.hub.nextID(), name: in.string("name")}
	switch {
	case in.string("dataType") != "SINGLE_SELECT":
		return nil, fmt.Errorf("of another type %w", errUnserved)
	case slices.ContainsFunc(p.fields, func(f *projectField) bool { return strings.EqualFold(f.name, field.name) }):
		return nil, invalid("Name has already been taken")
	}
	p.setOptions(field, givenOptions(in))
	p.fields = append(p.fields, field)
	return fieldObject(field), nil
}

func updateField(_ *view, p *Project, in *args) (*object, error) {
	field := p.fieldByID(in.string("fieldId"))
	p.setOptions(field, givenOptions(in))
	return fieldObject(field), nil
}

func addCard(v *view, p *Project, in *args) (*object, error) {
	issue := v.issueByID(in.string("contentId"))
	if issue == nil {
		return nil, noNode(in.string("contentId"))
	}
	return v.card(p, p.card(Card{Number: issue.Number})), nil
}

func moveCard(v *view, p *Project, in *args) (*object, error) {
	field, option := p.fieldByID(in.string("fieldId")), in.object("value").string("singleSelectOptionId")
	id := in.string("itemId")
	switch found := find(p.cards, func(c *card) bool { return c.id == key(id, "PVTI") }); {
	case found == nil:
		return nil, noNode(id)
	case field == nil:
		return nil, noNode(in.string("fieldId"))
	case (*found).Archived:
		return nil, invalid("The item is archived and cannot be updated")
	case !slices.ContainsFunc(field.options, func(o Option) bool { return o.ID == option }):
		return nil, invalid("The single select option Id does not belong to the field")
	default:
		(*found).values[field.id] = option
		return v.card(p, *found), nil
	}
}
