package line

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/stage"
	"github.com/andon/andon/internal/store"
)

// Arrangement is what was changed on a project, or would be.
type Arrangement struct {
	NewLanes []string   `json:"new_lanes"`
	Moves    []CardMove `json:"moves"`
}

// CardMove is a card that was not in its lane.
type CardMove struct {
	Issue int `json:"issue"`
	// Added means that it was not on the project. From is untrusted, and empty for no lane.
	Added bool      `json:"added"`
	From  string    `json:"from"`
	To    flow.Lane `json:"to"`
}

// ArrangeProject corrects every card now. With dryRun it writes nothing.
func (l *Line) ArrangeProject(ctx context.Context, dryRun bool) (Arrangement, error) {
	found, err := l.survey(ctx)
	if err != nil {
		return Arrangement{}, err
	}
	if found.runner.Config.Project.URL == "" {
		return Arrangement{}, stage.NotReady(fmt.Errorf("no project is configured; set project.url in %s", config.Path))
	}
	return l.arrange(ctx, found, func(observation) bool { return false }, dryRun)
}

// tendProject leaves an issue that is due, or being worked on, to its own run.
func (l *Line) tendProject(ctx context.Context, found *survey) error {
	if cfg := found.runner.Config; cfg.Project.URL == "" || cfg.Paused {
		return nil
	}
	_, err := l.arrange(ctx, found, func(o observation) bool { return o.snapshot.Busy || o.due() }, false)
	return err
}

func (l *Line) arrange(ctx context.Context, found *survey, leave func(observation) bool, dryRun bool) (Arrangement, error) {
	b, err := l.openBoard(ctx, found.runner.Config.Project)
	if err != nil {
		return Arrangement{}, err
	}
	cards, err := b.api.Cards(ctx, b.project)
	if err != nil {
		return Arrangement{}, err
	}
	lanes := lanesOf(found.seen, leave)
	if err := l.addFinished(ctx, lanes, cards); err != nil {
		return Arrangement{}, err
	}
	absent := maps.Clone(lanes)
	maps.DeleteFunc(absent, func(_ int, lane flow.Lane) bool { return lane == "" || lane == flow.LaneDone })
	for _, card := range cards {
		delete(absent, card.Number)
	}
	others, err := b.api.CardsOf(ctx, b.project, slices.Sorted(maps.Keys(absent)))
	if err != nil {
		return Arrangement{}, err
	}
	cards = misplaced(append(cards, others...), lanes)

	// A card may differ because a run has moved it on since the survey.
	var doubtful []int
	for _, o := range found.seen {
		if number := o.snapshot.Issue.Number; slices.ContainsFunc(cards, func(c forge.Card) bool { return c.Number == number && c.ID != "" }) {
			doubtful = append(doubtful, number)
		}
	}
	if len(doubtful) > 0 {
		again, err := l.surveyOf(ctx, doubtful)
		if err != nil {
			return Arrangement{}, err
		}
		maps.Copy(lanes, lanesOf(again.seen, leave))
	}
	return b.put(ctx, misplaced(cards, lanes), lanes, dryRun)
}

// lanesOf has each issue's lane, or "" for one whose card is to be left alone.
func lanesOf(seen []observation, leave func(observation) bool) map[int]flow.Lane {
	lanes := map[int]flow.Lane{}
	for _, o := range seen {
		lanes[o.snapshot.Issue.Number] = ""
		if d := o.decide(); d.State != flow.NotStarted && !leave(o) {
			lanes[o.snapshot.Issue.Number] = d.WaitsOn.Lane()
		}
	}
	return lanes
}

// addFinished gives a lane to the cards whose ledger is archived, which takes no request.
func (l *Line) addFinished(ctx context.Context, lanes map[int]flow.Lane, cards []forge.Card) error {
	var unknown []int
	for _, card := range cards {
		if _, known := lanes[card.Number]; !known && !strings.EqualFold(card.Lane, string(flow.LaneDone)) {
			unknown = append(unknown, card.Number)
		}
	}
	if len(unknown) == 0 {
		return nil
	}
	view, err := l.Store.Fetch(ctx, store.Scope{Archive: true})
	if err != nil {
		return err
	}
	err = l.Store.Load(ctx, view, unknown)
	for _, number := range unknown {
		if view.Issue(number).Archived {
			lanes[number] = flow.LaneDone
		}
	}
	return err
}

// misplaced are the cards to write. People may archive any card, and remove a finished one.
func misplaced(cards []forge.Card, lanes map[int]flow.Lane) []forge.Card {
	return slices.DeleteFunc(cards, func(card forge.Card) bool {
		lane := lanes[card.Number]
		return lane == "" || card.Archived || strings.EqualFold(card.Lane, string(lane)) || card.ID == "" && lane == flow.LaneDone
	})
}

// board is the configured project.
type board struct {
	api     forge.Projects
	project forge.Project
}

func (l *Line) openBoard(ctx context.Context, settings config.Project) (board, error) {
	api, ok := cmp.Or(l.ProjectUser, l.Forge).(forge.Projects)
	if !ok {
		return board{}, stage.NotReady(errors.New("project.url is set, but only GitHub has Projects; remove it"))
	}
	project, err := api.Project(ctx, settings.URL, settings.Field)
	return board{api, project}, err
}

// put adds the lanes that the project lacks, and puts each card in its own.
func (b board) put(ctx context.Context, cards []forge.Card, lanes map[int]flow.Lane, dryRun bool) (done Arrangement, err error) {
	missing := slices.DeleteFunc([]forge.Lane{
		{Name: string(flow.LaneWaiting), Color: "GRAY", Description: "Waits on CI, or for a limit to pass"},
		{Name: string(flow.LaneBuilding), Color: "BLUE", Description: "Andon is at work on it"},
		{Name: string(flow.LaneYourTurn), Color: "ORANGE", Description: "Waits on a person"},
		{Name: string(flow.LaneDone), Color: "PURPLE", Description: "Merged, closed or cancelled"},
	}, func(lane forge.Lane) bool { return b.project.LaneID(lane.Name) != "" })
	done = Arrangement{NewLanes: []string{}, Moves: []CardMove{}}
	for _, lane := range missing {
		done.NewLanes = append(done.NewLanes, lane.Name)
	}
	for i, card := range cards {
		done.Moves = append(done.Moves, CardMove{Issue: card.Number, Added: card.ID == "", From: card.Lane, To: lanes[card.Number]})
		cards[i].Lane = string(lanes[card.Number])
	}
	if dryRun {
		return done, nil
	}
	if len(missing) > 0 {
		if b.project, err = b.api.AddLanes(ctx, b.project, missing); err != nil {
			return done, fmt.Errorf("%w; or, in the project's settings, give it a single-select field %q that has the options %s",
				err, b.project.Field, strings.Join(done.NewLanes, ", "))
		}
	}
	return done, b.api.PlaceCards(ctx, b.project, cards)
}
