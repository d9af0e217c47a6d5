package text

import (
	"slices"
	"testing"
)

func TestClosed(t *testing.T) {
	for body, want := range map[string][]int{
		"Fixes #7.":                                   {7},
		"closes #3, and closes #70.":                  {3, 70},
		"**Resolves:** Acme/API#7":                    {7},
		"**Closes** GH-7":                             {7},
		"Fixes https://git.example/acme/api/issues/7": {7},
		"Fixes #7, and fixes acme/web#3":              {7},
		"Fixes #3. See #7":                            {3},
		"Fixes https://git.example/acme/web/issues/7": nil,
		"Fixes me/api#7":                              nil,
		"Fixes #99999999999999999999":                 nil,
		"Reopens #7":                                  nil,
	} {
		for _, repository := range []string{"acme/api", "https://git.example/acme/api"} {
			if got := Closed(body, repository); !slices.Equal(got, want) {
				t.Errorf("%q closes %v in %s, want %v", body, got, repository, want)
			}
		}
	}
	if got := Closed("Fixes #7, and fixes acme/web#3", ""); !slices.Equal(got, []int{7, 3}) {
		t.Errorf("in any repository it closes %v", got)
	}
}
