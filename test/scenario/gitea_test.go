package scenario

import (
	"testing"

	"github.com/andon/andon/test/gitea"
	"github.com/andon/andon/test/rig"
)

func TestGitea(t *testing.T) {
	server := gitea.Shared(t)
	run(t, func(_ string, files map[string]string) (rig.Site, error) { return rig.NewGitea(server, files) }, "any", "hosted", "gitea")
}
