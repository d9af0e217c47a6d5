package doctor

import (
	"testing"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/andon/andon/test/gitea"
	"github.com/andon/andon/test/rig"
)

const giteaWorkflow = workflow + "          github_token: ${{ secrets.ANDON_TOKEN }}\n"

func TestFaultsOnGitea(t *testing.T) {
	w := onGitea(t, gitea.RepoOptions{}, files{".gitea/workflows/andon.yml": giteaWorkflow})
	site := w.site.(*rig.Gitea)
	root := site.Root()
	_, err := root.CreateRepoActionSecret(site.Owner, site.Name, "ANDON_TOKEN", sdk.CreateOrUpdateSecretOption{Data: "made-up"})
	must(t, err)
	for _, rule := range []sdk.CreateBranchProtectionOption{
		{RuleName: "trunk", RequiredApprovals: 1, RequireSignedCommits: true}, {RuleName: "andon/**"},
	} {
		_, _, err := root.CreateBranchProtection(site.Owner, site.Name, rule)
		must(t, err)
	}
	rules := []string{`^repository/branch rules failed: .*deleted and pushed to => exclude`, `^repository/base rules failed: .*signatures.* => .*ssh_signing_key`}
	w.shows(w.doctor(1, "--dry-run"), append(rules, `^workflow/actions ok`, `^workflow/secrets unchecked: .*owner's token`, `^workflow/token unchecked: .*the token in ANDON_TOKEN`)...)

	owner, err := site.Token(gitea.Admin)
	must(t, err)
	w.setenv("GITEA_TOKEN=" + owner)
	w.shows(w.doctor(1, "--dry-run"), `^workflow/secrets ok: .*ANDON_TOKEN`, `^workflow/secrets failed: .*ANTHROPIC_API_KEY => add it at .*/settings/actions/secrets`)

	narrow, err := site.Token(rig.GiteaBot, "write:repository", "read:issue", "read:user", "read:organization")
	must(t, err)
	w.setenv("GITEA_TOKEN=" + narrow)
	_, _, err = root.EditRepo(site.Owner, site.Name, sdk.EditRepoOption{HasActions: new(false)})
	must(t, err)
	w.shows(w.doctor(1), `^machine/permissions warning: .* => .*write:issue`, `^workflow/actions failed: Actions is turned off`,
		`^repository/base rules ok: trunk demands a pull request and 1 approval`, `^repository/base rules unchecked`, `^repository/branch rules unchecked`)

	_, _, err = root.EditRepo(site.Owner, site.Name, sdk.EditRepoOption{HasPullRequests: new(false)})
	must(t, err)
	w.shows(w.doctor(1, "--dry-run"), `^repository/features failed: its pull requests are turned off => turn them on`, `^workflow/actions unchecked`)
}

// A writer cannot read the rule, so only the push can find it.
func TestGiteaRefusesThePush(t *testing.T) {
	w := onGitea(t, gitea.RepoOptions{AllHooks: true}, nil)
	site := w.site.(*rig.Gitea)
	_, _, err := site.Root().CreateBranchProtection(site.Owner, site.Name, sdk.CreateBranchProtectionOption{RuleName: "andon/impl/*"})
	must(t, err)
	w.setenv("GITEA_TOKEN=" + site.RunnerToken)
	w.shows(w.doctor(1)+w.refs(), `^machine/push failed: .*protected branch.* => .*andon/\*\*`, `^machine/permissions ok`, `!^refs/`)
}
