package config

import "slices"

// Credentials names the variables that can hold a forge's token, a model's key
// or a workflow run's own tokens.
func Credentials() []string { return slices.Concat(forgeCredentials, modelCredentials) }

var forgeCredentials = []string{
	"ANDON_TOKEN", "ANDON_APP_PRIVATE_KEY", "ANDON_REVIEW_TOKEN", "ANDON_REVIEW_APP_PRIVATE_KEY",
	"ANDON_PUSH_TOKEN", "ANDON_SSH_SIGNING_KEY", "ANDON_COPILOT_TOKEN", "ANDON_PROJECT_TOKEN",
	"ANDON_WEBHOOK_SECRET", "ANDON_BOARD_TOKEN", "GITEA_TOKEN", "FORGEJO_TOKEN",
	"GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN",
	"ACTIONS_RUNTIME_TOKEN", "ACTIONS_ID_TOKEN_REQUEST_TOKEN",
}
