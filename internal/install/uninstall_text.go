package install

import (
	"fmt"
	"strings"

	"github.com/andon/andon/internal/render"
	"github.com/andon/andon/internal/text"
)

// Text shows the plan, one thing to a line.
func (r *Removal) Text(t render.Terminal, discardWork bool) string {
	var out strings.Builder
	rows := func(name string, values ...string) {
		for _, value := range values {
			fmt.Fprintf(&out, "  %s %s\n", t.Paint(render.Faint, fmt.Sprintf("%-7s", name)), text.Terminal(value))
			name = ""
		}
	}
	out.WriteString(t.Paint(render.Bold, "To remove") + "\n")
	if len(r.Pulls) > 0 {
		rows("pulls", numbered(r.Pulls)+", by closing")
	}
	rows("refs", r.Refs...)
	rows("labels", r.Labels...)
	rows("files", r.Files...)
	rows("machine", r.Paths...)
	if len(r.Work) > 0 {
		heading := t.Paint(render.Bold, "Work that stays") + ", with its refs and labels, unless you add --discard-work"
		if discardWork {
			heading = t.Paint(render.Red, "Work that will be lost")
		}
		fmt.Fprintf(&out, "\n%s\n  %s\n", heading, text.Terminal(strings.Join(r.Work, "\n  ")))
	}
	if len(r.Notes) > 0 {
		fmt.Fprintf(&out, "\n%s\n", text.Terminal(strings.Join(r.Notes, "\n")))
	}
	return out.String()
}
