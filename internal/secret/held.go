package secret

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
)

const (
	shortestHeld = 8
	shortestKey  = 100
	shortestLine = 24 // of a credential that has several, such as a private key
)

// formsOf is every spelling of the credentials to look for, with no line breaks.
func formsOf(held []string) []string {
	var forms []string
	for _, credential := range withMendedKeys(held) {
		credential = strings.TrimSpace(credential)
		if len(unwrap(credential)) < shortestHeld {
			continue
		}
		quoted, _ := json.Marshal(credential) // a string always marshals
		digits := hex.EncodeToString([]byte(credential))
		query := url.QueryEscape(credential)
		forms = append(forms, unwrap(credential), string(quoted[1:len(quoted)-1]), digits, strings.ToUpper(digits),
			query, strings.ReplaceAll(query, "+", "%20"), url.PathEscape(credential))
		forms = append(forms, base64Forms(base64.StdEncoding, credential)...)
		forms = append(forms, base64Forms(base64.URLEncoding, credential)...)
		for line := range strings.Lines(credential) {
			if line = strings.TrimSpace(line); len(line) >= shortestLine && !strings.HasPrefix(line, "-----") {
				forms = append(forms, line)
			}
		}
	}
	slices.Sort(forms)
	return slices.Compact(forms)
}

// withMendedKeys adds each private key as a file would have it, however it was pasted.
func withMendedKeys(held []string) []string {
	all := slices.Clone(held)
	for _, credential := range held {
		if len(credential) < shortestKey {
			continue
		}
		if key, err := PrivateKey(credential); err == nil {
			all = append(all, string(key))
		}
	}
	return all
}

// base64Forms includes the three ways in which a credential can fall inside a
// longer encoded text, as it does in a Basic authorization header.
func base64Forms(encoding *base64.Encoding, credential string) []string {
	var forms []string
	for shift := range 3 {
		data := append(make([]byte, shift), credential...)
		encoded := encoding.EncodeToString(data)
		// A character holds six bits; those at either end may share a neighbour's.
		first, last := (shift*8+5)/6, len(data)*8/6
		forms = append(forms, encoded[first:], encoded[first:last])
	}
	return forms
}

func unwrap(s string) string {
	return strings.ReplaceAll(strings.ReplaceAll(s, "\n", ""), "\r", "")
}

// findHeld looks across line breaks, since base64 and hex are usually wrapped.
func findHeld(forms []string, text string) []match {
	if len(forms) == 0 {
		return nil
	}
	joined := unwrap(text)
	var matches []match
	for _, form := range forms {
		for _, start := range occurrences(joined, form) {
			matches = append(matches, match{HeldRule, start, start + len(form)})
		}
	}
	if len(matches) == 0 {
		return nil
	}
	var breaks []int // where in joined each was taken out
	for i := range len(text) {
		if text[i] == '\n' || text[i] == '\r' {
			breaks = append(breaks, i-len(breaks))
		}
	}
	for i, m := range matches {
		beforeStart, _ := slices.BinarySearch(breaks, m.start+1)
		beforeEnd, _ := slices.BinarySearch(breaks, m.end)
		matches[i].start, matches[i].end = m.start+beforeStart, m.end+beforeEnd
	}
	return matches
}
