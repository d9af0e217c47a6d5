package verify

import (
	"path"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

type pyproject struct {
	Project struct {
		Name         string
		Dependencies []string
		Extras       map[string][]string `toml:"optional-dependencies"`
	}
	BuildSystem struct{ Requires []string } `toml:"build-system"`
	// An entry of a group is a requirement, or a table that names another group.
	Groups map[string][]any `toml:"dependency-groups"`
}

// testGroups are the extras and dependency groups that tests usually need.
var testGroups = []string{"test", "tests", "testing", "dev"}

func pythonProject(f *folder) part {
	markers := f.first("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "requirements-dev.txt", "pytest.ini", "tox.ini", "manage.py")
	// A stray test_x.py deep in another language's project is not its test suite.
	if markers == "" && f.first("go.mod", "Cargo.toml", "package.json", "GNUmakefile", "makefile", "Makefile") != "" {
		return part{}
	}
	manifest := f.read("pyproject.toml")
	var project pyproject
	_ = toml.Unmarshal([]byte(manifest), &project) // the installer will say what is wrong
	arguments, declared := pythonRequirements(f, project)

	var p part
	sample := f.find(func(name string) bool {
		return strings.HasSuffix(name, "_test.py") || strings.HasSuffix(name, ".py") && (strings.HasPrefix(name, "test_") || name == "tests.py")
	})
	if markers == "" && strings.Contains(sample, "/") && !matches(`^tests?/`, sample) {
		return part{}
	}
	pytest := false
	if sample != "" {
		declared += manifest + f.read("setup.cfg") + f.read("tox.ini")
		pytest = f.first("pytest.ini", "conftest.py") != "" || strings.Contains(declared, "pytest")
		var check string
		check, pytest = pythonCheck(f, sample, pytest)
		p.checks, p.tests = []string{check}, true
	}

	switch {
	case f.has("uv.lock"):
		sync := []string{"uv sync --frozen"}
		for _, name := range testGroups {
			if _, ok := project.Project.Extras[name]; ok {
				sync = append(sync, "--extra", name)
			}
			if _, ok := project.Groups[name]; ok {
				sync = append(sync, "--group", name)
			}
		}
		p.setup = []string{`uv --version 2>/dev/null || python3 -m pip install --target "$ANDON_TOOLS" uv`, strings.Join(sync, " ")}
		if pytest {
			p.setup = append(p.setup, "python3 -m pytest --version 2>/dev/null || uv pip install pytest")
		}
	case pytest || len(arguments) > 0:
		if pytest {
			arguments = append(arguments, "pytest")
		}
		p.setup = []string{`python3 -m venv "$ANDON_TOOLS/venv"`, "python3 -m pip install " + strings.Join(arguments, " ")}
	}
	return p
}

// pythonCheck chooses a runner that would find the test file sample.
func pythonCheck(f *folder, sample string, pytest bool) (command string, usesPytest bool) {
	// Both runners exit with 5 when they find no tests.
	const orNoTests = " || test $? = 5"
	dir, name := path.Split(sample)
	if !pytest && f.has("manage.py") {
		return "python3 manage.py test", false
	}
	if source := f.read(sample); pytest || !strings.HasPrefix(name, "test") || !strings.Contains(source, "unittest") || strings.Contains(source, "pytest") {
		return "python3 -m pytest" + orNoTests, true
	}
	// From the top, unittest descends only through packages.
	top, _, _ := strings.Cut(dir, "/")
	if dir == "" || (f.isPackage(top) && f.isPackage(dir)) {
		return "python3 -m unittest discover" + orNoTests, false
	}
	return "python3 -m unittest discover -s " + quote("./"+path.Clean(dir)) + orNoTests, false
}

func (f *folder) isPackage(dir string) bool {
	return openFolder(f.files, path.Join(f.dir, dir)).has("__init__.py")
}

// pythonRequirements is the arguments of `pip install`, and the text of the
// requirements files among them.
func pythonRequirements(f *folder, project pyproject) (arguments []string, text string) {
	for _, name := range []string{
		"requirements.txt", "requirements-dev.txt", "requirements_dev.txt", "dev-requirements.txt",
		"requirements-test.txt", "test-requirements.txt", "requirements/dev.txt", "requirements/test.txt", "tests/requirements.txt",
	} {
		if requirements := f.read(name); strings.TrimSpace(requirements) != "" {
			arguments, text = append(arguments, "-r", name), text+requirements
		}
	}
	// An application that declares no way to build often cannot be built.
	installable := f.has("setup.py") || len(project.BuildSystem.Requires) > 0 || (project.Project.Name != "" && f.has("src"))
	var requirements, extras []string
	if !installable {
		requirements = project.Project.Dependencies
	}
	for _, name := range testGroups {
		if extra, ok := project.Project.Extras[name]; ok && installable {
			extras = append(extras, name)
		} else {
			requirements = append(requirements, extra...)
		}
		for _, entry := range project.Groups[name] {
			if requirement, ok := entry.(string); ok {
				requirements = append(requirements, requirement)
			}
		}
	}
	if len(extras) > 0 {
		arguments = append(arguments, "-e", quote(".["+strings.Join(extras, ",")+"]"))
	} else if installable {
		arguments = append(arguments, "-e", ".")
	}
	for _, requirement := range requirements {
		if requirement != "pytest" {
			arguments = append(arguments, quote(requirement))
		}
	}
	return arguments, text
}
