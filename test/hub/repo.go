package hub

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const noCommit = "0000000000000000000000000000000000000000"

// bare runs git in dir, with root as its home and nobody's configuration.
type bare struct{ root, dir string }

func (b bare) env() []string {
	return []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + b.root, "GIT_CONFIG_NOSYSTEM=1", "LC_ALL=C",
		"GIT_AUTHOR_NAME=GitHub", "GIT_AUTHOR_EMAIL=noreply@hub.test",
		"GIT_COMMITTER_NAME=GitHub", "GIT_COMMITTER_EMAIL=noreply@hub.test",
	}
}

func (b bare) git(args ...string) (string, error) { return b.gitWith(nil, args...) }

func (b bare) gitWith(stdin []byte, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stderr = b.dir, b.env(), bytes.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", strings.Join(args, " "), err, bytes.TrimSpace(stderr.Bytes()))
	}
	return strings.TrimSuffix(string(out), "\n"), nil
}

func (b bare) has(commit string) bool {
	_, err := b.git("cat-file", "-e", "--end-of-options", commit+"^{commit}")
	return err == nil && len(commit) == len(noCommit)
}

func (b bare) contains(tip, commit string) bool {
	if tip == commit {
		return true
	}
	_, err := b.git("merge-base", "--is-ancestor", "--end-of-options", commit, tip)
	return err == nil
}

// Git runs git in the bare repository, to look at it, and returns its output
// less the last newline. It may also change refs outside refs/heads.
func (h *Hub) Git(args ...string) (string, error) { return h.repo.git(args...) }

// Branch is the commit that a branch points at, or "" if there is no such branch.
func (h *Hub) Branch(name string) string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.branches[name]
}

const gitConfig = `[receive]
	hideRefs = refs/pull
	autogc = false
[uploadpack]
	allowAnySHA1InWant = true
	allowFilter = true
[gc]
	auto = 0
[maintenance]
	auto = false
[core]
	fsync = none
	# A push is checked against the repository's own refs, which need no listing twice.
	alternateRefsCommand = true
`

func (h *Hub) initRepo(files map[string]string) error {
	root, err := os.MkdirTemp("", "hub-")
	if err != nil {
		return err
	}
	h.repo = bare{root: root, dir: filepath.Join(root, "repo.git")}
	if err := os.WriteFile(filepath.Join(root, ".gitconfig"), []byte(gitConfig), 0o600); err != nil {
		return err
	}
	if _, err := (bare{root, root}).git("init", "--bare", "--template=", "--initial-branch", h.defaultBranch, h.repo.dir); err != nil {
		return err
	}
	first, err := h.commit(Admin, "refs/heads/"+h.defaultBranch, "", Commit{Message: "Initial commit", Files: files})
	h.branches = map[string]string{h.defaultBranch: first}
	return err
}

// Commit is a change that a person pushes.
type Commit struct {
	// Branch is made from the default branch if it does not exist. If empty, it
	// is the default branch.
	Branch string
	// From is a revision to build on instead of Branch, which is then force-pushed.
	From    string
	Message string
	// Files that start with "#!" are executable.
	Files  map[string]string
	Delete []string
}

func identity(login string) string { return fmt.Sprintf("%s <%s@users.hub.test>", login, login) }

func (h *Hub) commit(login, ref, parent string, c Commit) (string, error) {
	var script bytes.Buffer
	message := cmp.Or(c.Message, "Change some files") + "\n"
	fmt.Fprintf(&script, "commit %s\nmark :1\ncommitter %s %d +0000\ndata %d\n%s",
		ref, identity(login), h.Now().Unix(), len(message), message)
	if parent != "" {
		fmt.Fprintf(&script, "from %s^0\n", parent)
	}
	for _, path := range c.Delete {
		fmt.Fprintf(&script, "D %s\n", path)
	}
	for _, path := range slices.Sorted(maps.Keys(c.Files)) {
		mode, content := "100644", c.Files[path]
		if strings.HasPrefix(content, "#!") {
			mode = "100755"
		}
		fmt.Fprintf(&script, "M %s inline %s\ndata %d\n%s\n", mode, path, len(content), content)
	}
	script.WriteString("\nget-mark :1\n")
	return h.repo.gitWith(script.Bytes(), "fast-import", "--force", "--quiet")
}

// syncBranches does what GitHub does after branches have moved.
func (h *Hub) syncBranches(a actor) error {
	out, err := h.repo.git("for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/heads")
	if err != nil {
		return err
	}
	before, names := h.branches, maps.Clone(h.branches)
	h.branches = map[string]string{}
	for line := range strings.Lines(out) {
		name, commit, _ := strings.Cut(strings.TrimSpace(line), " ")
		h.branches[name], names[name] = commit, commit
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		if before[name] == h.branches[name] {
			continue
		}
		if err := h.branchMoved(a, name, before[name], h.branches[name]); err != nil {
			return err
		}
	}
	return nil
}

func (h *Hub) branchMoved(a actor, branch, from, to string) error {
	h.emit(a, "push", payload{
		Ref: "refs/heads/" + branch, Before: cmp.Or(from, noCommit), After: cmp.Or(to, noCommit),
		Created: from == "", Deleted: to == "",
	})
	for _, issue := range h.openPulls() {
		pull := issue.Pull
		isHead, isBase := pull.Branch == branch && !pull.Fork, pull.Base == branch
		switch {
		case (isHead || isBase) && to == "":
			h.shut(a, issue)
		case isHead:
			if _, err := h.repo.git("update-ref", pullRef(issue.Number), to); err != nil {
				return err
			}
			pull.Head, pull.Queued = to, false
			h.emitItem(a, issue, payload{Action: "synchronize", Before: from, After: to})
		case isBase && h.repo.contains(to, pull.Head):
			h.markMerged(a, issue, to)
		case isBase:
			pull.BaseSHA = to
		}
	}
	if branch != h.defaultBranch || from == "" || to == "" {
		return nil
	}
	messages, err := h.repo.git("log", "--format=%B", from+".."+to)
	h.closeMentioned(a, messages, closer{Commit: to})
	return err
}
