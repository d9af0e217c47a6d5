package hub

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
)

type projectsState struct {
	all []*Project
}

// Project is a board on GitHub Projects. A person's token reaches it with the
// permission "projects", and an App's with "organization_projects".
type Project struct {
	URL string

	hub    *Hub
	id     int64
	owner  string
	ofUser bool
	number int
	fields []*projectField
	cards  []*card
}

type projectField struct {
	id   int64
	name string
	// options is nil unless the field is a single select.
	options []Option
}

// Option is one of a single-select field's.
type Option struct {
	ID, Name, Color, Description string
}

// Card is an item of a project, as a person adds and sees it.
type Card struct {
	// Number is 0 for a draft.
	Number int
	// Elsewhere is the number of an issue in another repository, which is Hidden if no token may see it.
	Elsewhere, Hidden bool
	Archived          bool
	// Lane names an option of the field in question, or is empty.
	Lane string
}

type card struct {
	Card
	id int64
	// values has an option's id for a field's.
	values map[int64]string
}

// AddProject makes a project as GitHub does, with the Status options Todo, In
// Progress and Done. The owner is "orgs/NAME" or "users/NAME".
func (h *Hub) AddProject(owner string) *Project {
	h.mu.Lock()
	defer h.mu.Unlock()
	kind, login, _ := strings.Cut(owner, "/")
	p := &Project{hub: h, id: h.nextID(), owner: login, ofUser: kind == "users", number: len(h.projects.all) + 1}
	p.URL = fmt.Sprintf("%s/%s/projects/%d", h.URL, owner, p.number)
	status := &projectField{id: h.nextID(), name: "Status"}
	p.setOptions(status, []Option{
		{Name: "Todo", Color: "GREEN", Description: "Not begun"},
		{Name: "In Progress", Color: "YELLOW", Description: "Under way"},
		{Name: "Done", Color: "PURPLE", Description: "Complete"},
	})
	p.fields = []*projectField{{id: h.nextID(), name: "Title"}, status}
	h.projects.all = append(h.projects.all, p)
	return p
}

// Options are those of a field, in order.
func (p *Project) Options(field string) []Option {
	p.hub.mu.Lock()
	defer p.hub.mu.Unlock()
	return slices.Clone(p.field(field).options)
}

// Put adds a card or changes one, with its Lane in the Status field.
func (p *Project) Put(c Card) {
	p.hub.mu.Lock()
	defer p.hub.mu.Unlock()
	status, put := p.field("Status"), p.card(c)
	put.Card, put.values[status.id] = c, ""
	if c.Lane != "" {
		put.values[status.id] = find(status.options, func(o Option) bool { return o.Name == c.Lane }).ID
	}
}

// Cards are all of the project's in order, each with its Lane in a field.
func (p *Project) Cards(field string) []Card {
	p.hub.mu.Lock()
	defer p.hub.mu.Unlock()
	cards := make([]Card, len(p.cards))
	for i, c := range p.cards {
		cards[i], cards[i].Lane = c.Card, ""
		if option := c.value(p.field(field)); option != nil {
			cards[i].Lane = option.Name
		}
	}
	return cards
}

func (p *Project) field(name string) *projectField {
	if at := slices.IndexFunc(p.fields, func(f *projectField) bool { return f.name == name }); at >= 0 {
		return p.fields[at]
	}
	return &projectField{}
}

// card finds the card that has the same content, or adds one.
func (p *Project) card(like Card) *card {
	at := slices.IndexFunc(p.cards, func(c *card) bool {
		return like.Number != 0 && c.Number == like.Number && c.Elsewhere == like.Elsewhere
	})
	if at < 0 {
		at, p.cards = len(p.cards), append(p.cards, &card{Card: like, id: p.hub.nextID(), values: map[int64]string{}})
	}
	return p.cards[at]
}

func (c *card) value(field *projectField) *Option {
	return find(field.options, func(o Option) bool { return o.ID == c.values[field.id] })
}

// setOptions replaces them all. An option without an id is a new one, whatever
// its name, so the cards that had the old one are left with no value.
func (p *Project) setOptions(field *projectField, options []Option) {
	for i := range options {
		if options[i].ID == "" {
			options[i].ID = fmt.Sprintf("%08x", p.hub.nextID())
		}
	}
	field.options = options
}

// admits refuses a token that may not see or change the project.
func (p *Project) admits(a actor, level string) error {
	if !a.bot() {
		return a.need("projects", level)
	}
	if a.login == ActionsBot || p.ofUser {
		return refuse(http.StatusForbidden, "Resource not accessible by integration")
	}
	return a.need("organization_projects", level)
}

func (h *Hub) project(is func(*Project) bool) *Project {
	if at := slices.IndexFunc(h.projects.all, is); at >= 0 {
		return h.projects.all[at]
	}
	return nil
}
