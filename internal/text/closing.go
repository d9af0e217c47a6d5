package text

import (
	"strconv"
	"strings"
)

var (
	closingKeyword = lazy(`(?i)close[sd]?|fix(?:e[sd])?|resolve[sd]?|reopen(?:s|ed)?`)
	// Gitea also writes a pull request as !N.
	issueReference = lazy(`(?i)^(?:(?:[\w.-]+(?:/[\w.-]+)?)?[#!]|gh-|(?:https?://|www\.|github\.com)\S*/(?:issues|pulls?)/)\d`)
	numberedIssue  = lazy(`(?i)^(?:([\w.-]+/[\w.-]+)?#|gh-|\S*/([\w.-]+/[\w.-]+)/issues/)(\d{1,9})\b`)
	linkToIssue    = lazy(`(?i)^[^\]]*\]\(\S*/(?:issues|pulls?)/\d`)
	linkTail       = lazy(`^\]\([^\s()<\\` + "`" + `]*(?:\([^\s()<\\` + "`" + `]*\)[^\s()<\\` + "`" + `]*)*( +"[^"<\\\n` + "`" + `]*")?\)`)
)

// closing is where a closing keyword and its issue reference start.
type closing struct{ keyword, reference int }

// closings finds what would close an issue, as typed or as rendered.
func closings(s string) []closing {
	const longestReference = 300
	bare, origin := withoutMarkup(s)
	var found []closing
	for _, word := range closingKeyword().FindAllStringIndex(bare, -1) {
		start := origin[word[0]]
		if start > 0 && isAlnum(s[start-1]) {
			continue
		}
		rest := strings.TrimLeftFunc(bare[word[1]:], func(r rune) bool {
			return r == ':' || r == '<' || r == '>' || strings.TrimSpace(string(r)) == ""
		})
		if rest == "" {
			break
		}
		next := origin[len(bare)-len(rest)]
		linked := strings.Contains(s[start:next], "[") && linkToIssue().MatchString(s[next:min(len(s), next+longestReference)])
		if linked || issueReference().MatchString(rest[:min(len(rest), longestReference)]) {
			found = append(found, closing{start, next})
		}
	}
	return found
}

// Closed lists the issues that a text says it closes, in the repository whose
// path ends in OWNER/NAME. An empty path stands for any repository.
func Closed(s, repository string) []int {
	var numbers []int
	for _, c := range closings(s) {
		match := numberedIssue().FindStringSubmatch(s[c.reference:])
		if match == nil || strings.HasPrefix(strings.ToLower(s[c.keyword:c.reference]), "reopen") {
			continue
		}
		if named := strings.ToLower(match[1] + match[2]); named == "" || repository == "" || strings.HasSuffix("/"+strings.ToLower(repository), "/"+named) {
			number, _ := strconv.Atoi(match[3])
			numbers = append(numbers, number)
		}
	}
	return numbers
}

// LastClosed is the last of Closed, or 0.
func LastClosed(s, repository string) int {
	numbers := Closed(s, repository)
	if len(numbers) == 0 {
		return 0
	}
	return numbers[len(numbers)-1]
}

// withoutMarkup is s less its emphasis, escapes and link syntax, and where in
// s each remaining byte was.
func withoutMarkup(s string) (string, []int) {
	bare, origin := make([]byte, 0, len(s)), make([]int, 0, len(s))
	for i := 0; i < len(s); i++ {
		switch s[i] {
		case '*', '_', '~', '`', '\\', '[':
		case ']':
			// What looks like a tail may be no link at all, and so be read as words.
			if tail := linkTail().FindString(s[i:]); tail != "" && !closingKeyword().MatchString(tail) {
				i += len(tail) - 1
			}
		default:
			bare, origin = append(bare, s[i]), append(origin, i)
		}
	}
	return string(bare), origin
}

// breakClosings splits each closing keyword invisibly. Code is not spared: a
// squash merge can make a pull request's body a commit message.
func breakClosings(s string) string {
	var edits []edit
	for _, c := range closings(s) {
		edits = append(edits, edit{span{c.keyword + 1, c.keyword + 1}, gap})
	}
	return apply(s, edits)
}
