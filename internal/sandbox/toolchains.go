package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// toolchains is what must be readable for the programs on PATH to work.
//
// Being on PATH shows that one folder. Its parent is shown only when it is
// recognisably an installation, never because of where it is.
type toolchains struct {
	// path is the entries of PATH that are shown.
	path []string
	read []string
	// env tells version managers where they live, now that HOME does not.
	env variables

	home string
	// private folders are never shown whole, nor is anything that holds one.
	private []string
	// managed folders belong to a version manager or a runner's tool cache.
	managed []string
}

// manager is a folder of installed toolchains.
type manager struct {
	variable string
	// fallback is the folder when the variable is unset, under HOME if relative.
	fallback string
	// always is for those whose programs are reached from outside the folder.
	always bool
	// parts, if set, are all that is shown.
	parts []string
}

var managers = []manager{
	{variable: "RUNNER_TOOL_CACHE", fallback: "/opt/hostedtoolcache", always: true},
	{variable: "RUSTUP_HOME", fallback: ".rustup", always: true},
	{variable: "UV_PYTHON_INSTALL_DIR", fallback: ".local/share/uv/python", always: true},
	{variable: "PYENV_ROOT", fallback: ".pyenv"},
	{variable: "RBENV_ROOT", fallback: ".rbenv"},
	{variable: "NODENV_ROOT", fallback: ".nodenv"},
	{variable: "GOENV_ROOT", fallback: ".goenv"},
	{variable: "NVM_DIR", fallback: ".nvm", parts: []string{"versions"}},
	{variable: "VOLTA_HOME", fallback: ".volta"},
	{variable: "PNPM_HOME", fallback: ".local/share/pnpm"},
	{variable: "ASDF_DIR", fallback: ".asdf"},
	{variable: "ASDF_DATA_DIR", fallback: ".asdf"},
	{variable: "MISE_DATA_DIR", fallback: ".local/share/mise"},
	{variable: "SDKMAN_DIR", fallback: ".sdkman", parts: []string{"candidates"}},
	{variable: "HOMEBREW_PREFIX", fallback: "/home/linuxbrew/.linuxbrew", parts: []string{"bin", "sbin", "lib", "opt", "include", "share", "Cellar"}},
}

// installationMarks identify the folder above a bin as one toolchain: Go, Node,
// Python, a Python tool's environment, Rust, Java, Ruby and Yarn.
var installationMarks = []string{
	"pkg/tool", "include/node", "lib/node_modules", "lib/python3*/os.py", "pyvenv.cfg",
	"lib/rustlib", "lib/modules", "lib/ruby", "bin/yarn.js",
}

func findToolchains(parent variables) *toolchains {
	t := &toolchains{env: variables{}, home: realPath(parent["HOME"])}
	t.private = append(privateFolders(parent), "/tmp", "/var/tmp", "/run", "/etc", "/home", "/opt")
	if t.home != "" {
		for _, dir := range []string{".local/share", ".config", ".cache", ".cargo"} {
			t.private = append(t.private, filepath.Join(t.home, dir))
		}
	}
	t.private = append(t.private, realPath(parent["CARGO_HOME"]))

	for _, m := range managers {
		t.addManager(m, parent)
	}
	for _, name := range []string{"GOROOT", "JAVA_HOME"} {
		if root := parent[name]; filepath.IsAbs(root) {
			t.addFolder(filepath.Join(root, "bin"))
		}
	}
	for _, dir := range parent.path() {
		if t.addFolder(dir) {
			t.path = append(t.path, dir)
		}
	}
	if base := filepath.Join(t.home, ".local"); slices.Contains(t.path, filepath.Join(base, "bin")) {
		// The programs that `pip install --user` puts there import from beside it.
		if libraries := glob(base, "lib/python3*"); len(libraries) > 0 {
			t.read, t.env["PYTHONUSERBASE"] = append(t.read, libraries...), base
		}
	}
	return t
}

// privateFolders are the user's and the runner's own.
func privateFolders(parent variables) []string {
	dirs := []string{realPath(parent["HOME"]), realPath(parent["RUNNER_TEMP"]), realPath(parent["GITHUB_WORKSPACE"]), repositoryOf(realPath(parent["PWD"]))}
	return slices.DeleteFunc(dirs, func(dir string) bool { return dir == "" })
}

func (t *toolchains) addManager(m manager, parent variables) {
	root := parent[m.variable]
	if root == "" {
		if root = m.fallback; !filepath.IsAbs(root) {
			root = filepath.Join(parent["HOME"], root)
		}
	}
	resolved := realPath(root)
	if resolved == "" || t.holdsPrivate(resolved) {
		return
	}
	if !m.always && !slices.ContainsFunc(parent.path(), func(dir string) bool { return within(realPath(dir), resolved) }) {
		return
	}
	t.env[m.variable] = root
	t.managed = append(t.managed, resolved)
	if m.parts == nil {
		t.read = append(t.read, root)
	}
	for _, part := range m.parts {
		t.read = append(t.read, filepath.Join(root, part))
	}
}

// addFolder shows a folder of programs if that is safe, and reports whether it was.
func (t *toolchains) addFolder(dir string) bool {
	resolved := realPath(dir)
	switch {
	case resolved == "", t.holdsPrivate(resolved), t.inRepository(resolved):
		return false
	case withinAny(resolved, t.managed):
		t.read = append(t.read, dir)
		t.addInstallation(resolved)
		return true
	case within(resolved, t.home) && !slices.Contains([]string{"bin", "sbin", ".bin", "shims"}, filepath.Base(resolved)):
		return false
	}
	t.read = append(t.read, dir)
	t.addInstallation(resolved)
	entries, _ := os.ReadDir(resolved)
	for _, entry := range entries {
		if entry.Type()&fs.ModeSymlink != 0 {
			t.addLink(filepath.Join(resolved, entry.Name()))
		}
	}
	return true
}

// addLink shows what a link among programs leads to.
func (t *toolchains) addLink(link string) {
	if withinAny(link, systemFolders) {
		// Spare the hundreds of links that stay within the system.
		if target, _ := os.Readlink(link); !filepath.IsAbs(target) || withinAny(target, systemFolders) || within(target, "/etc") {
			return
		}
	}
	if target := realPath(link); isProgram(target) && !t.inRepository(filepath.Dir(target)) {
		t.read = append(t.read, t.needs(link)...)
	}
}

func (t *toolchains) addInstallation(bin string) {
	t.read = append(t.read, t.installation(bin)...)
}

// needs lists a program and what it loads from around itself.
func (t *toolchains) needs(program string) []string {
	target := realPath(program)
	paths := append([]string{program}, t.installation(filepath.Dir(target))...)
	if above, _, ok := strings.Cut(target, "/node_modules/"); ok && !t.holdsPrivate(above+"/node_modules") {
		paths = append(paths, above+"/node_modules")
	}
	return paths
}

// installation lists the toolchain that bin belongs to, if any.
func (t *toolchains) installation(bin string) []string {
	root := filepath.Dir(bin)
	if filepath.Base(bin) != "bin" || withinAny(root, systemFolders) || t.holdsPrivate(root) || t.inRepository(root) {
		return nil
	}
	if !slices.ContainsFunc(installationMarks, func(mark string) bool { return len(glob(root, mark)) > 0 }) {
		return nil
	}
	paths := []string{root}
	// A virtual environment borrows its interpreter from another installation.
	python := filepath.Join(bin, "python")
	if target := realPath(python); exists(filepath.Join(root, "pyvenv.cfg")) && isProgram(target) && !within(target, root) {
		paths = append(paths, t.needs(python)...)
	}
	return paths
}

func (t *toolchains) holdsPrivate(dir string) bool {
	return slices.ContainsFunc(t.private, func(private string) bool { return within(private, dir) })
}

// inRepository reports whether dir is part of someone's project. Version
// managers are often clones, and so is a HOME whose dotfiles are kept in git.
func (t *toolchains) inRepository(dir string) bool {
	if withinAny(dir, t.managed) {
		return false
	}
	repository := repositoryOf(dir)
	return repository != "" && repository != t.home && repository != "/"
}
