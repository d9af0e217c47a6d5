package github

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/andon/andon/internal/forge"
)

// A request that reads or changes many more cards than these runs into GitHub's time limit.
const (
	cardsPerRead  = 50
	cardsPerWrite = 20
)

type cardNode struct {
	ID         string
	IsArchived bool
	Project    struct{ ID string }
	Lane       struct{ Name string }
	// Content is empty for a draft, and for what the token may not see.
	Content struct {
		Number     int
		Repository struct{ ID string }
	}
}

func cardFields(o *operation, project forge.Project) string {
	return fmt.Sprintf("id isArchived lane: fieldValueByName(name: %s) { ... on ProjectV2ItemFieldSingleSelectValue { name } }", o.text(project.Field))
}

// hiddenCard is a problem with one card of a list, which belongs to a
// repository or project that the token may not see.
func hiddenCard(p problem) bool { return unseen(p) && (p.step(2) == "nodes" || p.step(3) == "nodes") }

// Cards knows the repository's by its id, which outlives a rename.
func (f *Forge) Cards(ctx context.Context, project forge.Project) ([]forge.Card, error) {
	var cards []forge.Card
	var cursor *string
	for more := true; more; {
		o := newOperation("query Cards")
		items := list{"ProjectV2", "items(%s)", cardFields(o, project) +
			" content { ... on Issue { number repository { id } } ... on PullRequest { number repository { id } } }"}
		o.add("project: node(id: %s) { ... on ProjectV2 { %s } }", o.id(project.ID), items.page("first: 100, after: "+o.variable("String", cursor)))
		var data struct {
			Project    struct{ Items page[cardNode] }
			Repository struct{ ID string }
		}
		if err := ignoring(f.query(ctx, f.inRepository(o, "repository", "id"), &data), hiddenCard); err != nil {
			return nil, f.explainProject("read", project, err)
		}
		for _, node := range data.Project.Items.Nodes {
			if node.Content.Repository.ID == data.Repository.ID && !node.IsArchived {
				cards = append(cards, forge.Card{Number: node.Content.Number, ID: node.ID, Lane: node.Lane.Name})
			}
		}
		more, cursor = data.Project.Items.PageInfo.HasNextPage, &data.Project.Items.PageInfo.EndCursor
	}
	return cards, nil
}

// CardsOf is part of forge.Projects.
func (f *Forge) CardsOf(ctx context.Context, project forge.Project, numbers []int) ([]forge.Card, error) {
	var cards []forge.Card
	for numbers := range slices.Chunk(numbers, cardsPerRead) {
		o := newOperation("query CardsOf")
		fields := "id projectItems(first: 100) { nodes { project { id } " + cardFields(o, project) + " } }"
		var items []string
		for _, number := range numbers {
			items = append(items, fmt.Sprintf("i%d: %s { ... on Issue { %s } ... on PullRequest { %[3]s } }", number, byNumber(number), fields))
		}
		var data struct {
			Items map[string]struct {
				ID           string
				ProjectItems page[cardNode]
			}
		}
		err := ignoring(f.query(ctx, f.inRepository(o, "items", items...), &data), func(p problem) bool {
			return hiddenCard(p) || p.Type == "NOT_FOUND" && len(p.Path) == 2
		})
		if err != nil {
			return nil, f.explainProject("read", project, err)
		}
		for _, number := range numbers {
			content := data.Items[fmt.Sprint("i", number)]
			card := forge.Card{Number: number, ContentID: content.ID}
			for _, node := range content.ProjectItems.Nodes {
				if node.Project.ID == project.ID {
					card.ID, card.Lane, card.Archived = node.ID, node.Lane.Name, node.IsArchived
				}
			}
			if content.ID != "" {
				cards = append(cards, card)
			}
		}
	}
	return cards, nil
}

// PlaceCards takes two requests for a card that is new, since its value cannot
// be set until GitHub has given it an id. One that is gone meanwhile is passed over.
func (f *Forge) PlaceCards(ctx context.Context, project forge.Project, cards []forge.Card) error {
	gone := func(p problem) bool {
		return p.Type == "NOT_FOUND" && !strings.Contains(p.Message, "'"+project.ID+"'") && !strings.Contains(p.Message, "'"+project.FieldID+"'")
	}
	for cards := range slices.Chunk(cards, cardsPerWrite) {
		var added map[string]struct{ Item struct{ ID string } }
		add := newOperation("mutation AddCards")
		for i, card := range cards {
			if card.ID == "" {
				add.add("c%d: addProjectV2ItemById(input: {projectId: %s, contentId: %s}) { item { id } }", i, add.id(project.ID), add.id(card.ContentID))
			}
		}
		if len(add.fields) > 0 {
			if err := ignoring(f.changeProject(ctx, add, &added), gone); err != nil {
				return f.explainProject("change", project, err)
			}
		}
		move := newOperation("mutation MoveCards")
		for i, card := range cards {
			if id := cmp.Or(card.ID, added[fmt.Sprint("c", i)].Item.ID); id != "" {
				move.add("c%d: updateProjectV2ItemFieldValue(input: {projectId: %s, itemId: %s, fieldId: %s, value: {singleSelectOptionId: %s}}) { clientMutationId }",
					i, move.id(project.ID), move.id(id), move.id(project.FieldID), move.text(project.LaneID(card.Lane)))
			}
		}
		if len(move.fields) > 0 {
			if err := ignoring(f.changeProject(ctx, move, &struct{}{}), gone); err != nil {
				return f.explainProject("change", project, err)
			}
		}
	}
	return nil
}
