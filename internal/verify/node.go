package verify

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
)

type packageJSON struct {
	PackageManager       string
	Scripts              map[string]string
	Dependencies         map[string]string
	DevDependencies      map[string]string
	OptionalDependencies map[string]string
	Workspaces           json.RawMessage
}

func nodeProject(f *folder) part {
	if !f.has("package.json") {
		return part{}
	}
	var manifest packageJSON
	if json.Unmarshal([]byte(strings.TrimPrefix(f.read("package.json"), "\ufeff")), &manifest) != nil {
		// A broken manifest is not a project without checks. Let npm explain.
		return part{checks: []string{"npm test"}, tests: true}
	}
	manager, setup := nodeInstall(f, manifest)
	p := part{setup: setup}
	// Tests may need the build. Lint is last so that it hides no failing test.
	for _, names := range [][]string{{"build"}, {"typecheck", "type-check", "check-types"}, {"test"}, {"lint"}} {
		for _, name := range names {
			script := strings.TrimSpace(manifest.Scripts[name])
			if !isCheck(script) {
				continue
			}
			command := manager + " run " + name
			if name == "test" {
				command, p.tests = testCommand(manager, script), true
			}
			p.checks = append(p.checks, command)
			break
		}
	}
	return p
}

// isCheck leaves out placeholders, such as npm's own, and scripts that never end.
func isCheck(script string) bool {
	placeholder := matches(`^(echo [^&;|]*(&&|;)? *)?(exit \d|true)?$`, script)
	return !placeholder && !matches(`--watch(All)?( |$)`, script)
}

func testCommand(manager, script string) string {
	command := manager + " test"
	// These two fail when there are no tests yet.
	if matches(`^(jest|vitest)( [^&;|]*)?$`, script) && !strings.Contains(script, "--passWithNoTests") {
		if manager == "npm" {
			command += " --"
		}
		command += " --passWithNoTests"
	}
	return command
}

// nodeInstall chooses the package manager, and never lets it write a lock file.
func nodeInstall(f *folder, manifest packageJSON) (manager string, setup []string) {
	manager, version, _ := strings.Cut(manifest.PackageManager, "@")
	version, _, _ = strings.Cut(version, "+")
	npmLock := f.first("package-lock.json", "npm-shrinkwrap.json") != ""
	switch {
	case manager == "npm", manager == "pnpm", manager == "yarn":
	case f.has("pnpm-lock.yaml"):
		manager, version = "pnpm", ""
	case f.has("yarn.lock") && !npmLock:
		manager, version = "yarn", ""
	default:
		manager = "npm"
	}
	if !matches(`^\d[\w.-]*$`, version) {
		version = ""
	}
	frozen := func(lock string) string {
		if f.has(lock) {
			return " install --frozen-lockfile"
		}
		return " install --no-lockfile"
	}
	berry := !strings.HasPrefix(version, "1.") && (version != "" || f.has(".yarnrc.yml"))
	switch {
	case manager == "pnpm":
		version = cmp.Or(version, pnpmVersion(f))
		return manager, []string{provide(manager, "pnpm@"+version), manager + frozen("pnpm-lock.yaml")}
	case manager == "yarn" && berry:
		return manager, []string{provide(manager, "@yarnpkg/cli-dist@"+cmp.Or(version, "4")), "yarn install --immutable"}
	case manager == "yarn":
		return manager, []string{provide(manager, "yarn@"+cmp.Or(version, "1")), manager + frozen("yarn.lock")}
	case len(manifest.Dependencies)+len(manifest.DevDependencies)+len(manifest.OptionalDependencies)+len(manifest.Workspaces) == 0:
		return manager, nil
	case npmLock:
		return manager, []string{"npm ci" + npmFlags}
	default:
		return manager, []string{"npm install --no-package-lock" + npmFlags}
	}
}

const npmFlags = " --prefer-offline --no-audit --no-fund"

// provide installs a package manager that the machine lacks, outside the checkout.
func provide(program, spec string) string {
	return fmt.Sprintf(`%s --version 2>/dev/null || npm install --global --prefix "$ANDON_TOOLS" %s%s`, program, spec, npmFlags)
}

// pnpmVersion is a major version that reads the project's lock file.
func pnpmVersion(f *folder) string {
	switch lock := f.read("pnpm-lock.yaml"); {
	case matches(`^lockfileVersion: '?5`, lock):
		return "7"
	case matches(`^lockfileVersion: '?6`, lock):
		return "8"
	default:
		return "10"
	}
}
