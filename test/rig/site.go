// Package rig puts a repository on a forge, and runs Andon against it as a
// user or a workflow runner would. Scenarios and benchmarks share it.
package rig

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// DefaultBranch is not "main", so that nothing can assume that it is.
const DefaultBranch = "trunk"

// Maintainer is the person at the terminal. Any login that a test has given no
// role is a stranger.
const Maintainer = "maintainer"

// Site is one repository on one forge.
type Site interface {
	// Flag and Env point Andon's commands at it, as Maintainer.
	Flag() string
	Env() []string
	// GitDir is the repository itself, for looking at. PushURL is where Maintainer pushes.
	GitDir() string
	PushURL() string
	Issue(number int) (Issue, error)
	// Pulls lists every pull request, oldest first.
	Pulls() ([]Pull, error)
	Close() error
}

// Hosted is a site that has other people and a workflow runner.
type Hosted interface {
	Site
	SetRole(login, role string) error
	As(login string) Person
	// Events takes those that would have started the sample workflow since the last call.
	Events() []Event
	// RunnerEnv is what a workflow run is told about the forge, token included.
	RunnerEnv() []string
}

// Person acts through the forge's website.
type Person interface {
	OpenIssue(title, body string) (int, error)
	// Propose opens a pull request from a branch of the repository.
	Propose(branch, title, body string) error
	EditBody(number int, body string) error
	Comment(number int, body string) error
	Label(number int, name string) error
	Unlabel(number int, name string) error
	Close(number int) error
	Reopen(number int) error
	// Review takes "approve" or "request-changes".
	Review(pull int, verdict, body string, comments ...LineComment) error
	// Reply answers the first line comment.
	Reply(pull int, body string) error
	Merge(pull int) error
	// SetStatus takes "pending", "success" or "failure".
	SetStatus(commit, name, state string) error
}

// Event is what starts a workflow run.
type Event struct {
	Name, Action string
	Payload      []byte
}

// Issue is an issue as a person sees it.
type Issue struct {
	Open     bool
	Labels   []string
	Comments []string
}

// Pull is a pull request as a person sees it.
type Pull struct {
	Number int
	// State is "open", "draft", "merged" or "closed".
	State                     string
	Branch, Base, Title, Body string
	Head                      string
	Labels                    []string
	// Statuses are the head's, as "name state", in the order set.
	Statuses []string
	Reviews  []Review
}

// Review is a review as a person sees it.
type Review struct {
	Commit, Body string
	Comments     []LineComment
}

// LineComment is a review's comment on a line.
type LineComment struct {
	Path string
	Line int
	Body string
}

// Git runs git in dir as Maintainer, with none of this machine's settings.
func Git(dir string, args ...string) (string, error) {
	cmd := exec.Command("git", append([]string{"-c", "safe.directory=*", "-c", "user.name=" + Maintainer, "-c", "user.email=maintainer@example.test"}, args...)...)
	cmd.Dir = dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", strings.Join(args, " "), err, out)
	}
	return strings.TrimSpace(string(out)), nil
}

// WriteFiles writes files under dir. One that starts with "#!" is executable.
func WriteFiles(dir string, files map[string]string) error {
	for name, content := range files {
		path, mode := filepath.Join(dir, name), os.FileMode(0o644)
		if strings.HasPrefix(content, "#!") {
			mode = 0o755
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(content), mode); err != nil {
			return err
		}
	}
	return nil
}

// Push commits files on top of the branch from, and pushes that to branch with
// force, as Maintainer from another clone.
func Push(site Site, branch, from string, files map[string]string) error {
	dir, err := os.MkdirTemp("", "rig-clone-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if _, err := Git(dir, "clone", "--quiet", "--branch", from, site.PushURL(), "."); err != nil {
		return err
	}
	if err := commitAll(dir, "A person's change", files); err != nil {
		return err
	}
	_, err = Git(dir, "push", "--quiet", "--force", "origin", "HEAD:refs/heads/"+branch)
	return err
}

// DeleteRef deletes a branch or any other ref, as Maintainer.
func DeleteRef(site Site, ref string) error {
	_, err := Git(site.GitDir(), "push", "--quiet", site.PushURL(), ":"+ref)
	return err
}

func commitAll(dir, message string, files map[string]string) error {
	if err := WriteFiles(dir, files); err != nil {
		return err
	}
	if _, err := Git(dir, "add", "--all", "--force"); err != nil {
		return err
	}
	_, err := Git(dir, "commit", "--quiet", "--allow-empty", "--message", message)
	return err
}
