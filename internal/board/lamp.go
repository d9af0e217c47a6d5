package board

import (
	"net/http"

	"github.com/andon/andon/internal/flow"
)

// Tone is the colour of a lamp, as on a factory's signal tower.
type Tone string

const (
	// toneStopped needs a person to mend something, and toneCalling to decide something.
	toneStopped Tone = "stopped"
	toneCalling Tone = "calling"
	toneRunning Tone = "running"
	toneWaiting Tone = "waiting"
	toneOff     Tone = "off"
)

// Lane is where the item belongs. Nothing is being built while it waits for a worker.
func (i *Item) Lane() flow.Lane {
	if i.Queued && i.WaitsOn == flow.Andon {
		return flow.LaneWaiting
	}
	return i.WaitsOn.Lane()
}

// Tone is the colour of the item's lamp.
func (i *Item) Tone() Tone {
	switch lane := i.Lane(); {
	case lane == flow.LaneYourTurn && i.State.Halted() && i.State != flow.AwaitingInfo:
		return toneStopped
	case lane == flow.LaneYourTurn:
		return toneCalling
	case lane == flow.LaneBuilding:
		return toneRunning
	case lane == flow.LaneWaiting:
		return toneWaiting
	}
	return toneOff
}

// tower counts the items that light each lamp.
type tower struct{ Stopped, Calling, Running, Waiting int }

func (t *tower) add(tone Tone) {
	switch tone {
	case toneStopped:
		t.Stopped++
	case toneCalling:
		t.Calling++
	case toneRunning:
		t.Running++
	case toneWaiting:
		t.Waiting++
	}
}

// Yours is how many items wait on a person.
func (t tower) Yours() int { return t.Stopped + t.Calling }

type lamp struct {
	Tone  Tone
	Name  string
	Lane  flow.Lane
	Items int
}

// Lamps are from the top of the tower down.
func (t tower) Lamps() []lamp {
	return []lamp{
		{toneStopped, "Stopped", flow.LaneYourTurn, t.Stopped},
		{toneCalling, "To decide", flow.LaneYourTurn, t.Calling},
		{toneRunning, "Building", flow.LaneBuilding, t.Running},
		{toneWaiting, "Waiting", flow.LaneWaiting, t.Waiting},
	}
}

// Tone is that of the highest lamp that is lit.
func (t tower) Tone() Tone {
	for _, lamp := range t.Lamps() {
		if lamp.Items > 0 {
			return lamp.Tone
		}
	}
	return toneOff
}

// lamp is the icon of the browser's tab.
func (b board) lamp(w http.ResponseWriter, r *http.Request) {
	fill, known := map[Tone]string{
		toneStopped: "#ff5a4d", toneCalling: "#ffb224", toneRunning: "#34d17f", toneWaiting: "#5aa9ff", toneOff: "#6b7482",
	}[Tone(r.PathValue("tone"))]
	if !known {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "image/svg+xml")
	_ = b.templates().ExecuteTemplate(w, "lamp.svg", fill)
}
