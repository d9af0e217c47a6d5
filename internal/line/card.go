package line

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/render"
)

// cardPatience is how long a run that has done its work waits for the project.
const cardPatience = 10 * time.Second

// card is a reporter that keeps a run's issue in its lane.
type card struct {
	Reporter
	line  *Line
	issue int
	// building gives the outcome of the move that was made beside the first step.
	building chan error
	cancel   context.CancelFunc
}

func (c *card) Began(status render.Status) {
	c.Reporter.Began(status)
	if c.building == nil {
		var ctx context.Context
		ctx, c.cancel = context.WithCancel(context.Background())
		c.building = make(chan error, 1)
		go func() { c.building <- c.move(ctx, flow.LaneBuilding) }()
	}
}

// settle puts the card where the run has left the issue. It does so even after
// an interruption, so it takes no context. A run that changed nothing asks nothing.
func (c *card) settle(result Result) error {
	ctx, cancel := context.WithTimeout(context.Background(), cardPatience)
	defer cancel()
	var earlier error
	if c.building != nil {
		context.AfterFunc(ctx, c.cancel)
		earlier = <-c.building
	}
	var err error
	if result.Executed && !result.Running && result.State != flow.NotStarted {
		err = c.move(ctx, result.WaitsOn.Lane())
	}
	if err = cmp.Or(err, earlier); err != nil && ctx.Err() != nil {
		return fmt.Errorf("the project did not answer within %s; the next sweep moves the card", cardPatience)
	}
	return err
}

func (c *card) move(ctx context.Context, lane flow.Lane) error {
	settings := c.line.lastRunner().Config.Project
	if settings.URL == "" {
		return nil
	}
	b, err := c.line.openBoard(ctx, settings)
	if err != nil {
		return err
	}
	cards, err := b.api.CardsOf(ctx, b.project, []int{c.issue})
	if err != nil {
		return err
	}
	lanes := map[int]flow.Lane{c.issue: lane}
	_, err = b.put(ctx, misplaced(cards, lanes), lanes, false)
	return err
}
