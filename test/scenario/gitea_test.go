package scenario

import (
	"testing"

	"github.com/andon/andon/test/gitea"
	"github.com/andon/andon/test/rig"
)

func TestGitea(t *testing.T) {
	server := gitea.Shared(t)
	run(t, func(_ string, files map[string]string) (rig.Site, error) { return rig.NewGitea(server, files) }, scripts("", []string{"any", "hosted"}, alsoOnGitea))
}

// TestGiteaPrivate runs few scripts, so it can afford every hook that Gitea has.
func TestGiteaPrivate(t *testing.T) {
	server := gitea.Shared(t)
	run(t, func(_ string, files map[string]string) (rig.Site, error) {
		return rig.NewGiteaWith(server, gitea.RepoOptions{Private: true, AllHooks: true}, files)
	}, scripts("gitea", nil, nil))
}
