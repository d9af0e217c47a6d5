package app

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/andon/andon/internal/agent/codex"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/line"
)

func check(ctx context.Context, o Options, yaml string, left ...config.Stage) error {
	cfg, err := config.Parse(config.Source{Name: "config.yml", Data: []byte(yaml)})
	if err != nil {
		return err
	}
	o.NoSandbox = true
	return o.equip(cfg, &line.Line{}, nil).Check(ctx, left)
}

func TestCommandsGetNoModelCredential(t *testing.T) {
	environ := Environ{"OPENAI_API_KEY=made-up-key", "ALIAS=made-up-key", "AZURE_CLIENT_SECRET=made-up-secret"}
	for _, tt := range []struct {
		yaml, more      string
		shared, refused bool
	}{
		{yaml: "setup: {env: [AZURE_CLIENT_SECRET]}"},
		{yaml: "setup: {env: [AZURE_CLIENT_SECRET]}", shared: true, refused: true},
		{yaml: "setup: {env: [AZURE_CLIENT_SECRET]}", more: "CLAUDE_CODE_USE_FOUNDRY=1", refused: true},
		{yaml: "sandbox: {env: [AZURE_CLIENT_SECRET]}\nstages: {plan: {provider: foundry}}", refused: true},
		{yaml: "sandbox: {env: [ALIAS]}", refused: true},
	} {
		err := check(t.Context(), Options{Environ: append(Environ{tt.more}, environ...), Shared: tt.shared}, tt.yaml, config.AgentStages()...)
		if (err != nil) != tt.refused || tt.refused && !strings.Contains(err.Error(), "keeps for reaching the model") {
			t.Errorf("%+v: %v", tt, err)
		}
	}
}

func TestARunnerInstallsOnceWhatItsStagesNeed(t *testing.T) {
	bin := t.TempDir()
	// A stand-in for npm notes what it is asked for, and makes a Codex that knows its version.
	npm := fmt.Sprintf(`#!/bin/sh
PATH=/usr/bin:/bin
echo "$7$OPENAI_API_KEY$DEPLOY_KEY $NPM_CONFIG_REGISTRY $HTTPS_PROXY $NODE_EXTRA_CA_CERTS" >> "$0.log"
mkdir -p "$3/node_modules/%[1]s" && cd "$3/node_modules/%[1]s" && printf '#!/bin/sh\necho codex-cli %[2]s' > codex && chmod +x codex`, codexRelease().bin, codex.Version)
	if err := os.WriteFile(filepath.Join(bin, "npm"), []byte(npm), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", bin)
	o := Options{OnRunner: true, Environ: Environ{
		"PATH=" + bin, "HOME=" + t.TempDir(), "RUNNER_TEMP=" + t.TempDir(), "OPENAI_API_KEY=made-up-key", "DEPLOY_KEY=made-up-secret",
		"NPM_CONFIG_REGISTRY=http://127.0.0.1:8", "HTTPS_PROXY=http://127.0.0.1:9", "NODE_EXTRA_CA_CERTS=/ca.pem",
	}}
	var issues sync.WaitGroup
	for range 4 {
		issues.Go(func() {
			if err := check(t.Context(), o, "agent: {engine: codex}\nstages: {implement: {engine: claude}}", config.StageImplement); err != nil {
				t.Error(err)
			}
		})
	}
	issues.Wait()
	if asked, _ := os.ReadFile(filepath.Join(bin, "npm.log")); string(asked) != codexRelease().pinned+" http://127.0.0.1:8 http://127.0.0.1:9 /ca.pem\n" {
		t.Errorf("npm was asked for %q", asked)
	}
}
