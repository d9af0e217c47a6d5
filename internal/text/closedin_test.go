package text

import "testing"

func TestClosedIn(t *testing.T) {
	for body, want := range map[string]int{
		"Fixes #12.":            12,
		"**Closes** GH-12":      12,
		"Fixes Acme/Widgets#12": 12,
		"Resolves https://github.com/acme/widgets/issues/12": 12,
		"Fixes #12, and fixes acme/gadgets#3":                12,
		"Fixes me/widgets#12":                                0,
		"Fixes https://github.com/acme/gadgets/issues/12":    0,
		"Fixes #99999999999999999999":                        0,
		"See #12":                                            0,
	} {
		if got := ClosedIn(body, "github.com/acme/widgets"); got != want {
			t.Errorf("%q closes %d, want %d", body, got, want)
		}
	}
}
