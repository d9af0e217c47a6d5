package claude

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/proxy"
	"github.com/andon/andon/internal/sandbox"
)

// Version is the release of Claude Code that Andon is tested with.
const Version = "2.1.328"

// Install is the command that installs it.
const Install = "npm install -g @anthropic-ai/claude-code@" + Version

// locate is the command that starts Claude Code, without arguments of ours.
func (e *Engine) locate(settings config.Agent) (sandbox.Command, error) {
	cmd := sandbox.Command{Argv: slices.Clone(settings.Command), Env: environment()}
	if len(cmd.Argv) == 0 {
		cmd.Argv = []string{"claude"}
	}
	if url := e.runner.Proxy.BaseURL(); url != "" && !e.runner.Proxy.Held() {
		cmd.Env = append(cmd.Env, proxy.VarBaseURL+"="+url)
	}
	if agent.InCheckout(cmd.Argv[0]) {
		return cmd, nil
	}
	program, err := e.runner.Box.LookPath(cmd.Argv[0])
	if err != nil {
		return cmd, notFound(cmd.Argv[0])
	}
	cmd.Argv[0] = program
	if !e.runner.Box.Enabled() {
		return cmd, nil
	}
	target, viaHome := wrapped(program)
	if viaHome {
		// The wrapper would look in the sandbox's HOME, which is empty.
		cmd.Argv[0] = target
	}
	for _, file := range agent.NamedFiles(append([]string{target}, cmd.Argv[1:]...)) {
		cmd.Read = append(cmd.Read, file)
		// The npm package finds its binary in a package beside it.
		resolved, _ := filepath.EvalSymlinks(file)
		if above, _, ok := strings.Cut(resolved, "/node_modules/"); ok {
			cmd.Read = append(cmd.Read, above+"/node_modules")
		}
	}
	return cmd, nil
}

func notFound(name string) error {
	if name == "claude" {
		return fmt.Errorf("the claude program is not on PATH; install Claude Code with `%s`", Install)
	}
	return fmt.Errorf("agent.command names %q, which is not an executable file; correct it, or remove it and install Claude Code with `%s`", name, Install)
}

// wrapped finds the copy of Claude Code that a shell script hands its
// arguments to, as package managers' shims do. The sandbox follows links by
// itself, but cannot see into a script.
func wrapped(program string) (target string, viaHome bool) {
	program, _ = filepath.EvalSymlinks(program)
	f, err := os.Open(program)
	if err != nil {
		return "", false
	}
	defer f.Close()
	script, _ := io.ReadAll(io.LimitReader(f, 16<<10))
	if !strings.HasPrefix(string(script), "#!") {
		return "", false
	}
	handOver := regexp.MustCompile(`(?m)(~|\$\{?\w+\}?|\)|[\s"'])"?(/[^\s"']*claude[^\s"']*)["']?\s.*"\$@"`)
	for _, match := range handOver.FindAllStringSubmatch(string(script), -1) {
		base, rest := strings.Trim(match[1], "${}"), match[2]
		if strings.Trim(base, " \t\n\"'") == "" {
			return rest, false
		}
		// The variable is the script's own folder or, like HOME, one above it.
		for dir := filepath.Dir(program); dir != "/"; dir = filepath.Dir(dir) {
			if info, err := os.Stat(dir + rest); err == nil && info.Mode().IsRegular() {
				return filepath.Clean(dir + rest), base == "~" || base == "HOME"
			}
		}
	}
	return "", false
}
