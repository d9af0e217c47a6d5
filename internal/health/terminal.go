package health

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/andon/andon/internal/render"
	"github.com/andon/andon/internal/text"
)

// Terminal is the report for a terminal or a pipe.
func (r Report) Terminal(t render.Terminal) string {
	var out strings.Builder
	fmt.Fprintf(&out, "%s.\n", r.heading())
	for _, section := range r.tables(text.Terminal) {
		fmt.Fprintf(&out, "\n%s\n", t.Paint(render.Bold, section.title))
		if len(section.rows) == 0 {
			fmt.Fprintf(&out, "  %s\n", section.empty)
			continue
		}
		columns := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
		fmt.Fprintf(columns, "  %s\n", strings.ToUpper(strings.Join(section.columns, "\t")))
		for _, row := range section.rows {
			fmt.Fprintf(columns, "  %s\n", strings.Join(row, "\t"))
		}
		_ = columns.Flush()
	}
	return out.String()
}
