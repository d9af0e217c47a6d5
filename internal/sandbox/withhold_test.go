package sandbox

import (
	"net/netip"
	"strings"
	"testing"

	"github.com/andon/andon/test/tools"
)

func TestSecretPathsAreShownByNoSetting(t *testing.T) {
	w := newWorld(t, true)
	key, inFolder, named := w.write("shared/key.json", "SECRET"), w.write("shared/login/token", "SECRET"), w.write("home/.aws/credentials", "SECRET")
	notes, link := w.write("shared/notes", "notes"), w.link("shortcut", key)
	w.cfg.Read = []string{w.root + "/shared", "~/.aws/credentials", link}
	var output strings.Builder
	_, err := New(w.cfg, w.environ, key, w.root+"/shared/login", w.home+"/.aws", w.root+"/missing").Run(t.Context(), Command{
		Argv: []string{"cat", key, inFolder, named, link, notes}, Place: Place{Read: []string{key}}, Stdout: &output,
	})
	if err != nil || output.String() != "notes" {
		t.Errorf("got %q, %v", &output, err)
	}
}

func TestOfflineLeavesOnlyTheModel(t *testing.T) {
	tools.Program(t, "curl")
	w := newWorld(t, true)
	database, port := serve(t, says("database"))
	w.cfg.Ports = []int{port}
	got, exit := w.shell(Command{Offline: true, Model: says("model"), ModelURLVar: "MODEL"}, "curl -s "+database+"; curl -s --noproxy '' -p "+database+"; curl -s "+ModelURL+"/a")
	if got != "model/a" || len(exit.RefusedHosts) > 0 {
		t.Errorf("got %q, refused %q", got, exit.RefusedHosts)
	}
}

// This only judges addresses, and dials none.
func TestNoNameReachesACloudsCredentials(t *testing.T) {
	for address, want := range map[string]bool{"169.254.1.1": false, "fe80::1": false, "fd00:ec2::1": false, "fd20:ce::1": false, "10.0.0.1": true, "127.0.0.1": true} {
		if err := reachable(netip.MustParseAddr(address), true); (err == nil) != want {
			t.Errorf("%s: %v", address, err)
		}
	}
}
