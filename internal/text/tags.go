package text

import "strings"

var (
	strictTag = lazy(`^<(/?)([A-Za-z][A-Za-z0-9-]*)((?:\s+[A-Za-z_:][\w.:-]*(?:\s*=\s*(?:"[^"]*"|'[^']*'|[^\s"'=<>` + "`" + `]+))?)*)\s*/?>`)
	// A browser, which is what reads an HTML block, takes much more for a tag.
	looseTag     = lazy(`^<(/?)([A-Za-z][^\s/<>]*)((?:"[^"]*"|'[^']*'|[^<>])*)>`)
	address      = lazy(`(?i)\s(?:href|src)\s*=\s*(?:"[^"\s]*"|'[^'\s]*')`)
	hidingAttr   = lazy(`(?i)\shidden(?:[\s=/]|$)|display\s*:\s*none|visibility\s*:\s*hidden`)
	hidingName   = lazy(`^(?:script|style|template|noscript|svg|math)$`)
	renderedName = lazy(`^(?:a|b|blockquote|br|code|d[dlt]|del|details|div|em|h[1-6r]|i|img|ins|kbd|li|[ou]l|p|pre|s|samp|strong|su[bp]|summary|t[dhrt]|table|tbody|thead|video)$`)
)

// tagReader reads the raw HTML of one block.
type tagReader struct {
	block   bool
	missing map[string]bool // closers known not to follow, so none is sought twice
}

// read is the length of the HTML that starts s, or 0, and what shows of it.
func (t *tagReader) read(s string) (length int, leaving string) {
	switch {
	case strings.HasPrefix(s, "<!--"):
		return t.through(s, 2, "-->"), ""
	case strings.HasPrefix(s, "<![CDATA["):
		return t.through(s, 2, "]]>"), ""
	case strings.HasPrefix(s, "<?"):
		return t.through(s, 2, "?>"), ""
	case strings.HasPrefix(s, "<!") && len(s) > 2 && (t.block || isAlnum(s[2])):
		return t.through(s, 2, ">"), ""
	}
	tag := strictTag
	if t.block {
		tag = looseTag
	}
	m := tag().FindStringSubmatch(s)
	if m == nil {
		return 0, ""
	}
	whole, slash, name, attributes := m[0], m[1], strings.ToLower(m[2]), m[3]
	rendered := renderedName().MatchString(name)
	if slash == "" && (hidingName().MatchString(name) || (rendered || name == "span") && hidingAttr().MatchString(attributes)) {
		return max(len(whole), t.through(s, len(whole), "</"+m[2]+">")), ""
	}
	if !rendered {
		return len(whole), ""
	}
	return len(whole), "<" + slash + name + address().FindString(attributes) + ">"
}

// through is the length of s to the end of the first closer after from, or 0.
func (t *tagReader) through(s string, from int, closer string) int {
	if t.missing[closer] {
		return 0
	}
	if i := strings.Index(s[from:], closer); i >= 0 {
		return from + i + len(closer)
	}
	if t.missing == nil {
		t.missing = map[string]bool{}
	}
	t.missing[closer] = true
	return 0
}
