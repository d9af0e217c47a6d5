package agent

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/sandbox"
)

// Vendor describes an agent program that people install for themselves.
type Vendor struct {
	// Name is the program's on PATH, and Title the product's.
	Name, Title string
	// Install is the command that installs the release that Andon is tested with.
	Install string
	// Banner is a pattern for what --version prints, with the number in a group.
	Banner string
	Oldest string
}

// Locate is the command that starts the program, without arguments of ours.
func (v Vendor) Locate(box *sandbox.Sandbox, settings config.Agent) (sandbox.Command, error) {
	cmd := sandbox.Command{Argv: slices.Clone(settings.Command)}
	if len(cmd.Argv) == 0 {
		cmd.Argv = []string{v.Name}
	}
	if InCheckout(cmd.Argv[0]) {
		return cmd, nil
	}
	program, err := box.LookPath(cmd.Argv[0])
	if err != nil {
		return cmd, v.NotFound(cmd.Argv[0])
	}
	cmd.Argv[0] = program
	if !box.Enabled() {
		return cmd, nil
	}
	target, viaHome := v.wrapped(program)
	if viaHome {
		// The wrapper would look in the sandbox's HOME, which is empty.
		cmd.Argv[0] = target
	}
	for _, file := range NamedFiles(append([]string{target}, cmd.Argv[1:]...)) {
		cmd.Read = append(cmd.Read, file)
		// The npm package finds its binary in a package beside it.
		resolved, _ := filepath.EvalSymlinks(file)
		if above, _, ok := strings.Cut(resolved, "/node_modules/"); ok {
			cmd.Read = append(cmd.Read, above+"/node_modules")
		}
	}
	return cmd, nil
}

// NotFound is the error for a program that is not there.
func (v Vendor) NotFound(name string) error {
	if name == v.Name {
		return fmt.Errorf("the %s program is not on PATH; install %s with `%s`", v.Name, v.Title, v.Install)
	}
	return fmt.Errorf("agent.command names %q, which is not an executable file; correct it, or remove it and install %s with `%s`", name, v.Title, v.Install)
}

// wrapped finds the program that a shell script hands its
// arguments to, as package managers' shims do. The sandbox follows links by
// itself, but cannot see into a script.
func (v Vendor) wrapped(program string) (target string, viaHome bool) {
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
	handOver := regexp.MustCompile(`(?m)(~|\$\{?\w+\}?|\)|[\s"'])"?(/[^\s"']*` + v.Name + `[^\s"']*)["']?\s.*"\$@"`)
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
