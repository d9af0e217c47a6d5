package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/andon/andon/internal/text"
)

// Warned is part of line.Warner. A workflow shows the warning on its run's page.
func (l *live) Warned(issue int, problem string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.erase()
	warning := fmt.Sprintf("#%d: %s", issue, text.Line(text.Terminal(problem), 1000))
	if os.Getenv("GITHUB_ACTIONS") == "true" {
		fmt.Fprintln(l.out, "::warning title=Andon::"+strings.ReplaceAll(warning, "%", "%25"))
	} else {
		fmt.Fprintln(os.Stderr, "andon: warning:", warning)
	}
}
