package board

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/render"
	"github.com/andon/andon/internal/text"
)

const maxMoments = 12

type itemPage struct {
	frame
	Card card
}

func (b board) item(w http.ResponseWriter, r *http.Request) {
	f := b.frame()
	number, _ := strconv.Atoi(r.PathValue("number"))
	repo := f.repo(r.URL.Query().Get("repo"))
	if repo == nil {
		b.missing(w, f, "This server has no such repository.")
		return
	}
	at := slices.IndexFunc(repo.Items, func(i Item) bool { return i.Issue == number })
	if at < 0 {
		b.missing(w, f, "The board has the items in hand and the latest to finish, and this is none of them. `andon status N` shows any issue.")
		return
	}
	f.Title = fmt.Sprintf("#%d %s", number, text.Line(repo.Items[at].Title, 80))
	show(w, b, http.StatusOK, "item.html", itemPage{f, card{&repo.Items[at], repo}})
}

// Diff is how to read a change that has no page on a forge, or nil.
func (p itemPage) Diff() *action {
	c := p.Card
	if c.Action().URL != "" || c.WaitsOn != flow.Person || c.Branch == "" {
		return nil
	}
	return &action{Command: render.Typed("diff", c.Issue), Flags: c.Repo.Flags, Does: "read the change"}
}

// Moments are the latest of the running step, newest first.
func (p itemPage) Moments() []Moment {
	moments := slices.Clone(p.Card.Activity[max(len(p.Card.Activity)-maxMoments, 0):])
	slices.Reverse(moments)
	return moments
}

type event struct {
	render.Happening
	// Number is its place from the start, which later events do not change.
	Number int
	Mark   string
	// Said is what a person or an agent said of it, and Output what a program printed.
	Said, Output string
}

// Events is the timeline, newest first.
func (p itemPage) Events() []event {
	var events []event
	for i, happening := range slices.Backward(p.Card.Timeline()) {
		e := event{Happening: happening, Number: i + 1, Mark: "failed"}
		if e.OK {
			e.Mark = "passed"
		}
		switch call := e.Call; {
		case e.Signal != nil:
			e.Mark, e.Said = "person", e.Signal.Text
		case e.Verification != nil && !e.OK:
			e.Output = e.Verification.Failure().Output
		case e.Diagnosis != nil && e.Diagnosis.Failure != nil:
			e.Output = e.Diagnosis.Failure.Output
		case call == nil:
		case p.Card.underWay(call):
			e.Mark, e.What = "running", call.Lens+" at work"
		case call.Outcome == "":
			e.What = call.Lens + " never reported back"
		case call.Authored != nil:
			e.Said = call.Authored.Summary
		default:
			e.Output = call.Error
		}
		events = append(events, e)
	}
	return events
}

// Costs has a bar for each stage, and one for the step that is running.
func (p itemPage) Costs() []bar {
	var bars []bar
	for _, cost := range p.Card.Costs {
		reserved := p.Card.reserved(cost.Stage)
		if spent := max(cost.CostUSD-reserved, 0); reserved == 0 || spent >= 0.005 {
			bars = append(bars, bar{Name: string(cost.Stage), Value: spent, Label: render.Money(spent)})
		}
	}
	if step := p.Card.StepUSD; step > 0 {
		bars = append(bars, bar{Name: "this step", Value: step, Label: render.Money(step)})
	}
	return scaled(bars)
}

// Ticked is how many of the checklist's boxes are.
func (p itemPage) Ticked() int {
	ticked := 0
	for _, task := range p.Card.Checklist {
		if task.Done {
			ticked++
		}
	}
	return ticked
}
