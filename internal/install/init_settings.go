package install

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// pair is a key of a YAML mapping, and its value.
type pair struct{ Name, Value string }

// pairs is a mapping that keeps its order.
type pairs []pair

func (ps pairs) get(name string) string {
	if i := slices.IndexFunc(ps, func(p pair) bool { return p.Name == name }); i >= 0 {
		return ps[i].Value
	}
	return ""
}

// add keeps a value that is already there.
func (ps *pairs) add(name, value string) {
	if ps.get(name) == "" {
		*ps = append(*ps, pair{name, value})
	}
}

// nested is the YAML of pairs whose names are dotted, such as trigger.label.
func (ps pairs) nested() string {
	var out strings.Builder
	var done []string
	for _, p := range ps {
		section, _, deeper := strings.Cut(p.Name, ".")
		if slices.Contains(done, section) {
			continue
		}
		done = append(done, section)
		body := p.Value
		if deeper {
			var inner pairs
			for _, q := range ps {
				if name, ok := strings.CutPrefix(q.Name, section+"."); ok {
					inner = append(inner, pair{name, q.Value})
				}
			}
			body = "\n" + strings.TrimSuffix(inner.nested(), "\n")
		}
		if !strings.HasPrefix(body, "\n") {
			body = " " + body
		}
		out.WriteString(section + ":" + strings.ReplaceAll(body, "\n", "\n  ") + "\n")
	}
	return out.String()
}

// quoted is a string as one YAML value on one line, in quotes only if it needs them.
func quoted(s string) string {
	switch {
	case regexp.MustCompile(`^(\$\{\{ [\w. |]+ \}\}|[\w./][\w./@=&|$?*+ -]*[\w./]|\w)$`).MatchString(s) && !strings.EqualFold(s, "null"):
		return s
	case strings.ContainsFunc(s, func(r rune) bool { return !unicode.IsGraphic(r) }):
		return strconv.Quote(s)
	}
	return "'" + strings.ReplaceAll(s, "'", "''") + "'"
}

func flowList(items []string) string {
	var all []string
	for _, item := range items {
		// Between brackets, a brace would start a mapping.
		if item = quoted(item); strings.HasPrefix(item, "${{") {
			item = "'" + item + "'"
		}
		all = append(all, item)
	}
	return "[" + strings.Join(all, ", ") + "]"
}

func blockList(items []string) string {
	var out strings.Builder
	for _, item := range items {
		out.WriteString("\n- " + quoted(item))
	}
	return out.String()
}
