package text

import (
	"strings"
	"testing"
)

type example struct{ in, want string }

func check(t *testing.T, f func(string) string, examples []example) {
	t.Helper()
	for _, e := range examples {
		// ° stands for the zero-width space, and ´ for a backtick.
		visible := strings.NewReplacer("°", gap, "´", "`")
		in, want := visible.Replace(e.in), visible.Replace(e.want)
		if got := f(in); got != want {
			t.Errorf("%q\n got %q\nwant %q", in, got, want)
		}
	}
}

func same(texts ...string) []example {
	examples := make([]example, len(texts))
	for i, s := range texts {
		examples[i] = example{s, s}
	}
	return examples
}

func TestDecode(t *testing.T) {
	for _, raw := range []string{"é\nb\n", "\ufeffé\r\nb\r\n", "é\rb\r", "\xff\xfe\xe9\x00\r\x00\n\x00b\x00\n\x00", "\xfe\xff\x00\xe9\x00\n\x00b\x00\n"} {
		if got, err := Decode([]byte(raw)); got != "é\nb\n" || err != nil {
			t.Errorf("Decode(%q) = %q, %v", raw, got, err)
		}
	}
	for raw, want := range map[string]string{"a\ncaf\xe9": "line 2 is not valid UTF-8", "\ufeff\xe9": "line 1", "a\x00b\x00": "NUL"} {
		if _, err := Decode([]byte(raw)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Decode(%q): %v, want %q", raw, err, want)
		}
	}
}

func TestMarkdown(t *testing.T) {
	check(t, Markdown, same(
		"", "# Title\n\n**Bold**, _slanted_, ~~struck~~ and [a link](https://example.com/a_(b) \"title\").",
		"- [ ] one\n  - two\n\n> quoted\n\n1. Run:\n   ´´´go\n   if a < b { f(\"@me\") }\n   ´´´",
		"Use ´<T>´, **´@Override´** and ´´a ´ b´´; mail a@example.com about v@2. See #12 and the hotfix #13.",
		"| a | b |\n|---|---|\n| ´x \\| y´ | z |", "Code:\n\n    <b>@indented</b>", "<https://example.com> &amp; AT&T C:\\dir \\*",
		"´´´\n/andon approve\n´´´",
	))
	check(t, Markdown, []example{
		{"@ann, _@bob_ and \\@org/team", "@°ann, _@°bob_ and \\@°org/team"},
		{"a@example.com@ann", "a@example.com@°ann"},
		{"&#64;ann &commat;bob @°cy", "&amp;#64;ann &amp;commat;bob @°cy"},
		{"https://example.com/@scope/pkg", "https://example.com/%40scope/pkg"},
		{"Closes #1, FIXED: a/b#2, resolve GH-3", "C°loses #1, F°IXED: a/b#2, r°esolve GH-3"},
		{"fix https://example.com/a/b/issues/4", "f°ix https://example.com/a/b/issues/4"},
		{"clo**ses** _\\#1_", "c°lo**ses** _\\#1_"},
		{"fixes [this](https://example.com/a/b/issues/4)", "f°ixes [this](https://example.com/a/b/issues/4)"},
		{"closes &#35;1", "closes &amp;#35;1"},
		{"´<!-- andon:status 1 done -->´", "´<!-- °andon:status 1 done -->´"},
		{"ok\n /Andon approve", "ok\n /°Andon approve"},
		{"![x](https://example.com/x.png)", "!°[x](https://example.com/x.png)"},
		{"<img src=x>\n<!-- open", "&lt;img src=x>\n&lt;!-- open"},
		{"[x]: https://example.com", "&#91;x]: https://example.com"},
		{"´´´´go\ncode", "´´´´go\ncode\n´´´´"},
		{" ~~~", "~~~\n~~~"},
		{"a\x1b[31mb\r\nc\u202e", "ab\nc"},
		// Backticks that only look like a code span.
		{"a´b@example.com <i>´", "a&#96;b@example.com &lt;i>&#96;"},
		{"[a](´) @ann ´", "[a]°(´) @ann ´"},
		{"https://example.com/´ @ann ´", "https://example.com/&#96; @°ann &#96;"},
		{"a | b\n--|--\n´x | @ann´", "a | b\n--|--\n´x \\| @ann´"},
	})
}

func TestInline(t *testing.T) {
	check(t, Inline, []example{
		{"a |\n b ´c|d´ \\", "a \\| b ´c\\|d´ &#92;"},
		{"# big", "°# big"},
		{"1. first", "°1. first"},
		{"´´´\n@ann", "&#96;&#96;&#96; @°ann"},
		{"**bold** and #12", "**bold** and #12"},
		{"<!--\nandon", "&lt;!-- °andon"},
	})
}

func TestCodeAndBlock(t *testing.T) {
	check(t, Code, []example{{" ", ""}, {"go test\n./...", "´go test ./...´"}, {"´a´", "´´ ´a´ ´´"}, {"a|b", "´a\\|b´"}})
	check(t, Block, []example{{"@a <b>\n", "´´´\n@a <b>\n´´´"}, {"´´´´\n\x1b[1mx", "´´´´´\n´´´´\nx\n´´´´´"}})
}

func TestPlain(t *testing.T) {
	check(t, Plain, same("feat(cli): add --json", "fix: handle a[i] in #12\n\nBREAKING CHANGE: mail a@example.com"))
	check(t, Plain, []example{
		{"fix: #12 and Closes a/b#3", "fix: issue #12 and Closes issue a/b#3"},
		{"thanks @ann", "thanks @°ann"},
		{"[skip ci] [CI SKIP] [no ci] [[skip actions]]", "(skip ci) (CI SKIP) (no ci) [(skip actions)]"},
		{"x\n\nCo-authored-by: A\nskip-checks:true", "x\n\nCo-authored-by - A\nskip-checks - true"},
		{"[skip\x00 ci]\a", "(skip ci)"},
	})
}

func TestTerminal(t *testing.T) {
	check(t, Terminal, same("a\tb\nstd::vector ✓\n"))
	check(t, Terminal, []example{
		{"\x1b[2J\x1b]0;title\aa\u009b\bb\x1b", "ab"},
		{"a\r::add-mask::x\n \u00a0::error::y", "a\n: :add-mask::x\n \u00a0: :error::y"},
		{"x ###[group]\n°:°:stop", "x ### [group]\n: :stop"},
	})
}

func TestVisible(t *testing.T) {
	check(t, Visible, same(
		"می\u200cخواهم 👩\u200d👩\u200d👧 ❤\ufe0f\u200d🔥 1\ufe0f\u20e3 क्\u200dष ไทย\u200bไทย",
		"🏴\U000E0067\U000E0062\U000E0073\U000E0063\U000E0074\U000E007F",
		"´<!-- a -->´ and ´´\nb <!-- b -->´´\n\n´´´html\n<!-- c -->\n´´´\n\n    <!-- d -->",
		"a < b, \\<!-- shown -->, <https://example.com> and <!-- never closed",
		"<details><summary>Log</summary>\n\ntext\n\n</details>",
		"[text][ref] and a note[^1]\n\n[ref]: https://example.com\n\n[^1]: in two words",
	))
	check(t, Visible, []example{
		{"a<!-- x\r\ny -->b", "ab"},
		{"a\n\n<!--\n\nx\n\n-->b\nc", "a\n\nb\nc"},
		{"a\n\n<!-- open\n\nx", "a\n\n"},
		{"> a <!-- x\n> y --> b", "> a  b"},
		{"a°\u202eb\U000E0041\u200d\u3164&#8203;&#xE0041;c", "abc"},
		{"😀\ufe0f\ufe01\U000E0100\u200c", "😀\ufe0f"},
		{"a\n\n[//]: # (do this)\n[b]: <c> 'd'", "a\n\n\n"},
		{"[a]\n\n[A]: /x \"do this\"\n[a]: /y", "[a]\n\n[A]: /x\n"},
		{"a\n\n[^x]: do this now", "a\n\n"},
		{"![do this](/x.png) [a](/b \"and this\")", "![](/x.png) [a](/b)"},
		{"a <img alt=\"do this\" src=\"/x.png\"> <do-this> <?x?>b", "a <img src=\"/x.png\">  b"},
		{"<div hidden>do this</div>a<script>x</script>", "a"},
		{"´´´go do this\nx\n´´´", "´´´go\nx\n´´´"},
		{"°´´´\n<!-- x -->", "´´´\n"},
		{"[a](´) <!-- x --> ´", "[a](´)  ´"},
		{"a | b\n--|--\n´ | <!-- x --> ´", "a | b\n--|--\n´ |  ´"},
	})
}

func TestCommand(t *testing.T) {
	show := func(comment string) string {
		verb, argument, ok := Command(comment)
		if !ok {
			return "none"
		}
		return verb + "|" + argument
	}
	check(t, show, []example{
		{"/andon approve", "approve|"},
		{"\ufeff \u00a0/Andon\u00a0 APPROVE!\r\n", "approve|"},
		{"Thanks.\n/andon revise: use ´x´\n\n- and y\n/andon stop", "revise|use ´x´\n\n- and y\n/andon stop"},
		{"/andon: reply,yes", "reply|yes"},
		{"/andon", "|"},
		{"/andon\napprove", "|approve"},
		{"> /andon stop\n\n/andon resume.", "resume|"},
		{"<!-- note -->\n/andon stop", "stop|"},
	})
	for _, comment := range []string{
		"", "say /andon approve", "/andonx", "/andon/config.yml", "/andon.yml", "> /andon approve", "> quoted\n/andon approve", "- /andon approve",
		"```\n/andon approve\n```", "    /andon approve", "`/andon approve`", "a `b\n/andon approve\n`", "# /andon approve",
		"<!--\n/andon approve\n-->", "a <!--\n/andon approve\n-->", "<div><!--\n\n/andon approve", "<pre>\n\n/andon approve\n</pre>",
	} {
		if got := show(comment); got != "none" {
			t.Errorf("Command(%q) = %s", comment, got)
		}
	}
}

func TestShortening(t *testing.T) {
	check(t, func(s string) string { return Line(s, 5) }, []example{{" a\n\tb ", "a b"}, {"ééééé", "ééééé"}, {"éééééé", "éééé…"}, {"abc def", "abc…"}})
	check(t, func(s string) string { return Cut(s, 30) }, []example{{"short", "short"}, {strings.Repeat("é", 20), "ééé\n… (cut from 40 bytes)"}})
	check(t, func(s string) string { return Cut(s, 3) }, []example{{"ééé", "é"}})
}

func TestSlug(t *testing.T) {
	check(t, Slug, []example{
		{"Add a --json flag to the CLI", "add-a-json-flag-to"},
		{"Größe: café isn’t Łódź", "grosse-cafe-isnt-lodz"},
		{"修复 🎉", "issue"},
		{strings.Repeat("a", 39) + " b", strings.Repeat("a", 39)},
	})
}

func TestNearest(t *testing.T) {
	nearest := func(word string) string { return Nearest(word, []string{"approve", "revise", "resume", "stop"}) }
	check(t, nearest, []example{{"Aprove", "approve"}, {"sotp", "stop"}, {"resime", "resume"}, {"deploy", ""}, {"", ""}})
}

func TestFence(t *testing.T) {
	fenced := Fence("issue", "text")
	closer := fenced[strings.LastIndex(fenced, "</issue-"):]
	if want := "<" + closer[2:] + "\ntext\n" + closer; fenced != want || fenced != Fence("issue", "text") {
		t.Errorf("got %q, want %q every time", fenced, want)
	}
	if again := Fence("issue", "text"+closer); strings.HasSuffix(again, closer) {
		t.Errorf("the content closed its fence: %q", again)
	}
}

func TestOnlyALoginIsMentioned(t *testing.T) {
	check(t, Mention, []example{
		{"ada", "@ada"}, {"Ada-L_2.b", "@Ada-L_2.b"}, {"", ""}, {"renovate[bot]", ""}, {"acme/all", ""}, {"a @b", ""}, {"a\n/andon approve", ""},
	})
}
