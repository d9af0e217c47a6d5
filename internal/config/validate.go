package config

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
)

const (
	maxLabel = 50 // GitHub's limit
	// maxPrefix leaves room for a colon and the longest state, failed:implement.
	maxPrefix = 30
)

// checkString is what is wrong with a key's value and the remedy, or "".
func checkString(key, value string) string {
	switch {
	case key == "base":
		return unless(value == "" || IsBranchName(value), "is not a branch name; give one such as main or release/2.x, without refs/heads/")
	case key == "labels.prefix":
		return unless(isLabel(value, maxPrefix) && !strings.Contains(value, ":"),
			fmt.Sprintf("cannot start a label; use 1 to %d characters with no comma or colon (Andon adds the colon)", maxPrefix))
	case key == "trigger.label" || strings.HasPrefix(key, "labels.") && value != "":
		return unless(isLabel(value, maxLabel), fmt.Sprintf("cannot be a label; use 1 to %d characters with no comma", maxLabel))
	case key == "protected":
		pattern := compile(value).pattern
		return unless(doublestar.ValidatePattern(pattern) && fs.ValidPath(pattern) && pattern != "." && !strings.Contains(strings.ReplaceAll(pattern, `\[`, ""), `\`),
			`is not a pattern inside the repository; write one such as docs/ or "*.pem", with forward slashes and each bracket closed`)
	case key == "context", key == "skills":
		return unless(value != "" && fs.ValidPath(path.Clean(value)) && !strings.Contains(value, `\`),
			"is not a file in the repository; give its path from the top, such as docs/style.md")
	case strings.HasPrefix(key, "documents."):
		return unless(IsFolder(path.Clean(value)), "is not a folder in the repository; give its path from the top, such as docs/specs")
	case key == "project.url":
		return unless(value == "" || strings.HasPrefix(value, "http") && strings.Contains(value, "/projects/"),
			"is not a project's address; copy it from the browser, such as https://github.com/orgs/acme/projects/3")
	case strings.HasSuffix(key, ".commands"):
		return unless(value != "", "is an empty command; remove it")
	case strings.HasSuffix(key, ".env") && (strings.HasPrefix(value, "INPUT_") || slices.Contains(Credentials(), value)):
		return "holds one of Andon's own credentials, which no command may have; give setup a token of its own, under another name"
	case strings.HasSuffix(key, ".env"):
		return unless(consistsOf(value, "_"), "is not the name of an environment variable; give the name alone, and set its value where Andon runs")
	case strings.HasSuffix(key, ".hosts"):
		return unless(consistsOf(strings.TrimPrefix(value, "*."), "._-:[]"), "is not a host; write name, name:port or *.name, with no scheme or path")
	}
	return ""
}

func unless(ok bool, problem string) string {
	if ok {
		return ""
	}
	return problem
}

// consistsOf reports whether s is one or more letters, digits and symbols.
func consistsOf(s, symbols string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(symbols, r)
	})
}

// isLabel refuses commas because forges join label names with them in queries.
func isLabel(name string, longest int) bool {
	return name != "" && utf8.RuneCountInString(name) <= longest && !strings.Contains(name, ",") && !strings.ContainsFunc(name, unicode.IsControl)
}

// IsFolder reports whether name is a clean path below the top of a repository, and outside .git.
func IsFolder(name string) bool {
	return fs.ValidPath(name) && name != "." && !strings.Contains(name, `\`) && !strings.ContainsFunc(name, unicode.IsControl) &&
		!slices.Contains(strings.Split(strings.ToLower(name), "/"), ".git")
}

// IsBranchName follows git check-ref-format --branch, and refuses a full ref.
func IsBranchName(name string) bool {
	if name == "@" || name == "HEAD" || strings.HasPrefix(name, "-") || strings.HasPrefix(name, "refs/") || strings.HasSuffix(name, ".") ||
		strings.Contains(name, "..") || strings.Contains(name, "@{") || strings.ContainsAny(name, ` ~^:?*[\`) || strings.ContainsFunc(name, unicode.IsControl) {
		return false
	}
	return !slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool {
		return part == "" || strings.HasPrefix(part, ".") || strings.HasSuffix(part, ".lock")
	})
}

// validate checks what shows only once every source has had its say.
func (c Config) validate(set map[string]place) error {
	if err := c.Review.validate(set); err != nil {
		return err
	}
	for _, key := range Keys(reflect.TypeFor[Stages]()) {
		at, own := set["stages."+key.Name+".engine"]
		if !own {
			at = set["agent.engine"]
		}
		switch agent := c.AgentFor(Stage(key.Name)); {
		case agent.Engine == EngineCommand && (len(agent.Command) == 0 || agent.Command[0] == ""):
			return at.errorf("the command engine needs a program; add command: [program, argument] beside this key")
		case agent.Engine == EngineCopilot && Stage(key.Name) != StageImplement:
			return at.errorf("Copilot can only implement; set it as stages.implement.engine")
		}
	}
	for _, model := range slices.Sorted(maps.Keys(c.Prices)) {
		for _, name := range []string{"input", "output"} {
			// Left out, it would make those tokens free and the budgets void.
			if _, given := set["prices."+model+"."+name]; !given {
				return set["prices."+model].errorf("has no %s price; add one, in US dollars per million tokens", name)
			}
		}
	}
	return nil
}
