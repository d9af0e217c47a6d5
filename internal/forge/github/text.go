package github

import (
	"strings"
	"unicode/utf8"
)

// GitHub's limits, in characters.
const (
	maxBody             = 65536
	maxTitle            = 256
	maxStatus           = 140
	maxLabelDescription = 100
)

const cutNotice = "\n\n*Cut short to fit GitHub's limit on length.*"

// fitBody keeps the start of a body, which is where Andon's markers are.
func fitBody(body string) string {
	const closeFence = "\n```"
	if body = strings.ToValidUTF8(body, "\uFFFD"); utf8.RuneCountInString(body) <= maxBody {
		return body
	}
	kept := prefix(body, maxBody-len(closeFence)-len(cutNotice))
	if strings.Count("\n"+kept, closeFence)%2 == 1 {
		kept += closeFence // or the notice would read as part of the code
	}
	return kept + cutNotice
}

func fitLine(line string, limit int) string {
	if line = strings.ToValidUTF8(line, "\uFFFD"); utf8.RuneCountInString(line) <= limit {
		return line
	}
	return prefix(line, limit-1) + "…"
}

// fitStatus also drops the characters beyond U+FFFF, which a status cannot hold.
func fitStatus(description string) string {
	return fitLine(strings.Map(func(r rune) rune {
		if r > 0xFFFF {
			return -1
		}
		return r
	}, description), maxStatus)
}

func prefix(text string, characters int) string {
	for at := range text {
		if characters--; characters < 0 {
			return text[:at]
		}
	}
	return text
}
