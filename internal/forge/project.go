package forge

import (
	"context"
	"slices"
	"strings"
)

// Projects is a forge that has project boards. A lane is an option of one of a
// project's single-select fields.
type Projects interface {
	// Project finds a project by its address, and its field by name.
	Project(ctx context.Context, url, field string) (Project, error)
	// AddLanes adds lanes after those that the field has, or makes the field
	// with them. Existing lanes, and the cards in them, stay as they are.
	AddLanes(ctx context.Context, project Project, lanes []Lane) (Project, error)
	// Cards lists the repository's own on the project, less the archived ones.
	Cards(ctx context.Context, project Project) ([]Card, error)
	// CardsOf has a card for each of the numbers that exists, on the project or not.
	CardsOf(ctx context.Context, project Project, numbers []int) ([]Card, error)
	// PlaceCards puts each card in the lane that it names, and on the project if need be.
	PlaceCards(ctx context.Context, project Project, cards []Card) error
}

// Project is a board, with the one field that makes its lanes.
type Project struct {
	ID, URL string
	// FieldID is empty if the project has no field of that name.
	Field, FieldID string
	Lanes          []Lane
}

// Lane is a column of a board.
type Lane struct {
	ID, Name, Color, Description string
}

// LaneID is the id of the lane that has a name, in any case, or "".
func (p Project) LaneID(name string) string {
	if at := slices.IndexFunc(p.Lanes, func(l Lane) bool { return strings.EqualFold(l.Name, name) }); at >= 0 {
		return p.Lanes[at].ID
	}
	return ""
}

// Card is an issue's or pull request's place on a project.
type Card struct {
	Number int
	// ID is empty if it is not on the project. ContentID is the issue's own.
	ID, ContentID string
	// Lane is a name, and empty if it is in none.
	Lane     string
	Archived bool
}
