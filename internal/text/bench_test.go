package text

import (
	"fmt"
	"strings"
	"testing"
)

// BenchmarkHostile repeats what makes parsers quadratic. The rate in MB/s
// should be much the same at both sizes.
func BenchmarkHostile(b *testing.B) {
	for _, unit := range []string{
		"[a](", "[", "[a]", "> ", "- ", "a <!--", "a <a b=\"", "<a ", "<div>\n<a b='", "[a]: b\n", "[a]: b 'c\n", "*a_ ", "`a``", "fix ", "fix.", "@", "&a", "a|b\n-|-\n",
		"\x1b]", "a\n\n", "[a](b \"", "[a](b (", "a <script>", "\u00a0\n", "- a\n",
	} {
		for _, size := range []int{4 << 10, 64 << 10} {
			s := "/andon x\n\n" + strings.Repeat(unit, size/len(unit))
			b.Run(fmt.Sprintf("%q/%d", unit, size), func(b *testing.B) {
				b.SetBytes(int64(size))
				for b.Loop() {
					Markdown(s)
					Inline(s)
					Visible(s)
					Plain(s)
					Command(s)
				}
			})
		}
	}
}
