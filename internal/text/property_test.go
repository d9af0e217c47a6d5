package text

import (
	"flag"
	"html"
	"os"
	"regexp"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	renderer "github.com/yuin/goldmark/renderer/html"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	// The command line is parsed later, and so can override these.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "500", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

var pieces = []string{
	"\n", "\n", "\n\n", "\r", " ", " ", "  ", "    ", "\t", "\u00a0", gap, "\x1b", "\x00", "\xff", "a", "é", "\\", "`", "`", "``", "```", "~~~", "*", "**", "_",
	"> ", "- ", "1. ", "# ", "---", "|", "\n-|-\n", "[", "]", "](", ")", "\"", ":", "::", "!", "![a](/b)", "[a]: /b", "[^a]: ", "<", ">", "<img src=x>", "<div>",
	"<!--", "-->", "<!-- andon", "/andon approve", "@", "@ann", "&#64;", "&commat;", "&", "&nbsp;", "closes", "clo", "ses", "Fix", " #1", "#", "##[", "1", "&#35;1",
	"a/b#1", "GH-1", "https://example.com/", "https://example.com/a/b/issues/1", "www.example.com", "a@example.com", "[skip ci]", "Signed-off-by:",
}

func hostile() *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 30), func(parts []string) string { return strings.Join(parts, "") })
}

var (
	forge = goldmark.New(goldmark.WithExtensions(extension.GFM, extension.Footnote), goldmark.WithRendererOptions(renderer.WithUnsafe()))

	codeElement = regexp.MustCompile(`(?s)<code[ >].*?</code>`)
	anyTag      = regexp.MustCompile(`<[^>]*>`)
	ownTag      = regexp.MustCompile(`^</?(?:p|a|em|strong|del|code|pre|br|hr|h[1-6]|[ou]l|li|blockquote|table|thead|tbody|t[rhd]|input)[ >]`)
	mentions    = regexp.MustCompile(`(?:^|[^A-Za-z0-9])@[A-Za-z0-9]`)
	closes      = regexp.MustCompile(`(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?[\s\x{a0}]+(?:(?:\w+/\w+)?#|gh-|https://example.com/a/b/issues/)\d`)
)

type failer interface {
	Fatalf(format string, args ...any)
}

func render(t failer, markdown string) string {
	var page strings.Builder
	if err := forge.Convert([]byte(markdown), &page); err != nil {
		t.Fatalf("render %q: %v", markdown, err)
	}
	return page.String()
}

// harmless renders a document, and is the page.
func harmless(t failer, document string) string {
	page := render(t, document)
	for _, tag := range anyTag.FindAllString(page, -1) {
		if !ownTag.MatchString(tag) {
			t.Fatalf("%q renders %s", document, tag)
		}
	}
	prose := codeElement.ReplaceAllString(page, "<code>")
	// A forge looks for mentions in each run of text between tags.
	if mentions.MatchString(html.UnescapeString(anyTag.ReplaceAllString(prose, " "))) {
		t.Fatalf("%q mentions someone: %s", document, page)
	}
	for paragraph := range strings.SplitSeq(prose, "</") {
		if closes.MatchString(html.UnescapeString(anyTag.ReplaceAllString("<"+paragraph, ""))) {
			t.Fatalf("%q closes an issue: %s", document, page)
		}
	}
	if _, _, ok := Command(document); ok || strings.Contains(document, "<!-- andon") {
		t.Fatalf("%q forges a command or a marker", document)
	}
	return page
}

func checkMarkdown(t failer, s string) {
	for _, embedded := range []string{Markdown(s), Block(s), "- " + Inline(s)} {
		if page := harmless(t, "- Before\n\n"+embedded+"\n\nAfter"); !strings.HasSuffix(page, "<p>After</p>\n") {
			t.Fatalf("%q swallows what follows: %s", embedded, page)
		}
	}
	for _, cell := range []string{Inline(s), Code(s)} {
		if page := harmless(t, "| a | b |\n|-|-|\n| "+cell+" | last |"); !strings.Contains(page, "<td>last</td>") {
			t.Fatalf("%q leaves its cell: %s", cell, page)
		}
	}
}

func checkPlain(t failer, s string) {
	for _, out := range []string{Plain(s), Terminal(s), Visible(s)} {
		if !utf8.ValidString(out) || strings.ContainsFunc(out, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
			t.Fatalf("%q has a control character", out)
		}
	}
	if out := Plain(s); mentions.MatchString(out) || closes.MatchString(out) || strings.Contains(out, "[skip ci]") || strings.Contains(out, "\nSigned-off-by:") {
		t.Fatalf("Plain gave %q", out)
	}
	for line := range strings.Lines(Terminal(s)) {
		if strings.HasPrefix(strings.TrimSpace(line), "::") || strings.Contains(line, "##[") {
			t.Fatalf("Terminal gave %q", line)
		}
	}
}

func TestEmbeddedTextIsHarmless(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { checkMarkdown(t, hostile().Draw(t, "text")) })
}

func TestPlainTextIsHarmless(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { checkPlain(t, hostile().Draw(t, "text")) })
}

func TestACommentIsKeptOnlyIfAReaderSeesIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := unixLines(hostile().Draw(t, "before") + "<!-- unseen -->" + hostile().Draw(t, "after"))
		if page := render(t, s); strings.Contains(page, "<!-- unseen -->") && strings.Contains(Visible(s), "unseen") {
			t.Fatalf("%q gave %q; the page is %s", s, Visible(s), page)
		}
	})
}

func FuzzMarkdown(f *testing.F) {
	f.Add("- a\n  ```\n@ann `b` [c](d) closes #1 <!-- andon")
	f.Fuzz(func(t *testing.T, s string) { checkMarkdown(t, s) })
}

func FuzzPlain(f *testing.F) {
	f.Add("::x\x1b[1m [skip ci] @ann fixes #1 <a b='c'>![d](e 'f')\n\n[g]: h")
	f.Fuzz(func(t *testing.T, s string) { checkPlain(t, s) })
}
