// The race detector makes this test take minutes, and its timings meaningless.

//go:build !race

package text

import (
	"strings"
	"testing"
	"time"
)

// Sixteen times the input may take sixteen times as long, and some more for a
// busy machine; quadratic work would take 256 times.
func TestTimeIsLinear(t *testing.T) {
	elapsed := func(unit string, size int) time.Duration {
		s, start := "/andon x\n\n"+strings.Repeat(unit, size/len(unit)), time.Now()
		Markdown(s)
		Inline(s)
		Visible(s)
		Plain(s)
		Command(s)
		return time.Since(start)
	}
	for _, unit := range []string{
		"[a](", "[", "[a]", "> ", "- ", "a <!--", "a <a b=\"", "<a ", "<div>\n<a b='", "[a]: b\n", "[a]: b 'c\n", "*a_ ", "`a``", "fix ", "fix.", "@", "&a", "a|b\n-|-\n",
		"\x1b]", "a\n\n", "[a](b \"", "[a](b (", "a <script>", "\u00a0\n", "- a\n",
	} {
		small, large := elapsed(unit, 4<<10), elapsed(unit, 64<<10)
		if large > 80*small && large > time.Second {
			t.Errorf("%q: %v for 4 KiB, %v for 64 KiB", unit, small, large)
		}
	}
}
