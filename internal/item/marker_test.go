package item_test

import (
	"strings"
	"testing"

	"github.com/andon/andon/internal/item"
)

func FuzzFindMarker(f *testing.F) {
	for _, seed := range []string{
		"", "<!-- andon:status 1 done -->", "Text\r\n<!-- andon:pull 12 abc-verified -->\r\nMore", "<!-- andon:status 0 done -->",
		"<!-- andon:status +1 done -->", "<!-- andon:status 99999999999999999999 done -->", "<!-- andon:status 1 -->", "<!-- andon: -->",
	} {
		f.Add(seed)
	}
	ours := item.Marker{Kind: item.MarkReview, Issue: 7, Stamp: "abc"}
	f.Fuzz(func(t *testing.T, body string) {
		found := item.FindMarker(body)
		if found != (item.Marker{}) && (found.Issue < 1 || item.FindMarker(found.String()) != found) {
			t.Errorf("found %+v, which Andon could not have written", found)
		}
		if got := item.FindMarker(ours.String() + "\n" + body); got != ours {
			t.Errorf("the text below a marker turned it into %+v", got)
		}
		if got := item.FindMarker("> " + strings.ReplaceAll(body, "\n", "\n> ")); got != (item.Marker{}) {
			t.Errorf("found %+v in a quotation", got)
		}
	})
}
