package text

import (
	"maps"
	"testing"
)

func TestTasks(t *testing.T) {
	got := maps.Collect(Tasks("- [ ] one\r\n  * [X] two\n1. [x] three\n- [link](x)\n- [ ]\n~~~~\n- [ ] code\n~~~\n~~~~\n- [ ] four"))
	if want := map[string]bool{"one": false, "two": true, "three": true, "four": false}; !maps.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestFrontMatter(t *testing.T) {
	for document, want := range map[string][2]string{
		"---\na: 1\n---\nBody\n":     {"a: 1\n", "Body\n"},
		"---\r\na: 1\r\n---\r\nBody": {"a: 1\n", "Body"},
		"---\n---\nBody":             {"", "Body"},
		"---\na: 1\n---":             {"a: 1\n", ""},
		"Body\n---\nMore\n---\n":     {"", "Body\n---\nMore\n---\n"},
	} {
		if matter, body := FrontMatter(document); [2]string{matter, body} != want {
			t.Errorf("%q gives %q and %q", document, matter, body)
		}
	}
}
