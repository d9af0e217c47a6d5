package identity

import (
	"os/exec"
	"strings"
	"testing"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/andon/andon/test/gitea"
	"github.com/andon/andon/test/rig"
)

func TestGiteaVerifiesTheSignature(t *testing.T) {
	server := gitea.Shared(t)
	p := newProject(t, func(_ string, files map[string]string) (rig.Site, error) { return rig.NewGitea(server, files) })
	g, key := p.site.(*rig.Gitea), newSSHKey(t, "-t", "ed25519")
	err := server.AddSigningKey("signer", key.public, func(challenge string) ([]byte, error) {
		sign := exec.Command("ssh-keygen", "-q", "-Y", "sign", "-n", "gitea", "-f", key.path)
		sign.Env, sign.Stdin = p.env, strings.NewReader(challenge)
		return sign.Output()
	})
	if err != nil {
		t.Fatal(err)
	}
	p.andon(0, append(g.Env(), append(key.env(), "ANDON_REVIEW_TOKEN="+g.RunnerToken, "ANDON_PUSH_TOKEN="+g.RunnerToken)...), "new", "Add a feature")

	pull := p.readyPull()
	commit, _, err := g.Root().GetSingleCommit(g.Owner, g.Name, pull.Head)
	if err != nil {
		t.Fatal(err)
	}
	if verdict := commit.RepoCommit.Verification; !verdict.Verified || !strings.HasPrefix(verdict.Reason, "signer") {
		t.Errorf("Gitea says %+v", verdict)
	}
	reviews, _, err := g.Root().ListPullReviews(g.Owner, g.Name, int64(pull.Number), sdk.ListPullReviewsOptions{})
	if err != nil || len(reviews) != 1 || reviews[0].Reviewer.UserName != rig.GiteaBot || reviews[0].State != sdk.ReviewStateApproved {
		t.Errorf("the reviews are %+v: %v", reviews, err)
	}
}
