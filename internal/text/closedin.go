package text

import (
	"strconv"
	"strings"
)

var numberedIssue = lazy(`(?i)^(?:([\w.-]+/[\w.-]+)?#|gh-|\S*/([\w.-]+/[\w.-]+)/issues/)(\d{1,9})\b`)

// ClosedIn is like Closed, for the issues of one repository, whose path ends in OWNER/NAME.
func ClosedIn(s, repository string) int {
	number := 0
	for _, c := range closings(s) {
		match := numberedIssue().FindStringSubmatch(s[c.reference:])
		if match == nil {
			continue
		}
		if named := strings.ToLower(match[1] + match[2]); named == "" || strings.HasSuffix("/"+strings.ToLower(repository), "/"+named) {
			number, _ = strconv.Atoi(match[3])
		}
	}
	return number
}
