package server

import (
	"strings"
	"testing"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/andon/andon/test/gitea"
	"github.com/andon/andon/test/rig"
	"github.com/andon/andon/test/tools"
)

func TestGiteaTakesAnIssueToDone(t *testing.T) {
	t.Parallel()
	tools.Program(t, "bwrap")
	server := gitea.Shared(t)
	for name, poll := range map[string]string{"by webhooks": "1h", "by polling": "500ms"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			project := files("gates: {implementation: approve}\n")
			project["Jenkinsfile"] = "// CI is awaited.\n"
			site, err := rig.NewGitea(server, project)
			rig.Check(t, err)
			t.Cleanup(func() { rig.Check(t, site.Close()) })
			m := newMachine(t, rig.StartAgent(t), "", "GITEA_TOKEN="+site.RunnerToken, "ANDON_WEBHOOK_SECRET="+rig.WebhookSecret)
			s := m.serve("--forge=gitea", "--poll="+poll, site.URL+"/"+site.FullName())
			if poll == "1h" {
				_, _, err = site.Root().CreateRepoHook(site.Owner, site.Name, sdk.CreateHookOption{
					Type: sdk.HookTypeGitea, Active: true, Events: []string{"issues", "issue_comment", "pull_request", "push", "status"},
					Config: map[string]string{"url": string(s.Endpoint) + "/webhook", "content_type": "json", "secret": rig.WebhookSecret},
				})
				rig.Check(t, err)
			}

			issue, person := openIssue(t, site), site.As(rig.Maintainer)
			awaitState(t, site, issue, "review-approved")
			pulls, err := site.Pulls()
			rig.Check(t, err)
			rig.Check(t, person.Review(pulls[0].Number, "approve", ""))
			tools.Eventually(t, "the wait for CI", func() bool { return metric(t, s, "andon_items", `waits_on="ci"`) == 1 })
			rig.Check(t, person.SetStatus(pulls[0].Head, "jenkins", "success"))
			awaitState(t, site, issue, "done")

			if merged, err := rig.Git(site.GitDir(), "show", rig.DefaultBranch+":feature.txt"); merged != "feature" {
				t.Errorf("the default branch has %q: %v", merged, err)
			}
			if metric(t, s, "andon_webhooks_total", `result="bad_signature"`)+metric(t, s, "andon_webhooks_total", `result="malformed"`) > 0 || strings.Contains(s.Log(), "level=ERROR") {
				t.Error("a delivery was refused, or a job failed")
			}
		})
	}
}
