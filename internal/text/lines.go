package text

import "strings"

// Lines is the start of a text, less what shows nothing or turns the writing
// round, for a page that escapes it.
func Lines(untrusted string, maxBytes int) string {
	return strings.Trim(printable(Cut(untrusted, maxBytes)), "\n")
}
