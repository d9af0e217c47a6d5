package identity

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/andon/andon/test/hub"
	"github.com/andon/andon/test/puppet"
	"github.com/andon/andon/test/rig"
	"github.com/andon/andon/test/tools"
)

const signer = "Zoë Signer <signer@example.test>"

// sshKey is a key pair from ssh-keygen.
type sshKey struct{ path, private, public string }

func newSSHKey(t *testing.T, args ...string) sshKey {
	t.Helper()
	path := filepath.Join(t.TempDir(), "key")
	cmd := exec.Command(tools.Program(t, "ssh-keygen"), append([]string{"-q", "-N", "", "-C", "", "-f", path}, args...)...)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return sshKey{path, string(must(os.ReadFile(path))), string(must(os.ReadFile(path + ".pub")))}
}

func (k sshKey) env() []string {
	return []string{"ANDON_SSH_SIGNING_KEY=" + k.private, "ANDON_COMMIT_AUTHOR=" + signer}
}

// verified has git check every commit on a branch that no person made, and gives their subjects.
func (p *project) verified(key sshKey, author string) string {
	p.Helper()
	if err := os.WriteFile(key.path+".allowed", []byte("* "+key.public), 0o600); err != nil {
		p.Fatal(err)
	}
	var subjects []string
	for line := range strings.Lines(must(rig.Git(p.site.GitDir(), "log", "--branches", "--format=%H|%an <%ae>|%cn <%ce>|%s"))) {
		commit := strings.Split(line, "|")
		if strings.HasPrefix(commit[2], rig.Maintainer) || strings.HasPrefix(commit[2], hub.Admin) {
			continue
		}
		if _, err := rig.Git(p.site.GitDir(), "-c", "gpg.ssh.allowedSignersFile="+key.path+".allowed", "verify-commit", commit[0]); err != nil || commit[1] != author || commit[2] != author {
			p.Errorf("%s: %v", line, err)
		}
		subjects = append(subjects, commit[3])
	}
	must(rig.Git(p.site.GitDir(), "fsck", "--strict"))
	return strings.Join(subjects, "")
}

func onLocal(t *testing.T) *project {
	return newProject(t, func(dir string, files map[string]string) (rig.Site, error) { return rig.NewLocal(dir, files) })
}

func TestEveryCommitOnABranchIsSigned(t *testing.T) {
	p := onLocal(t)
	key := newSSHKey(t, "-t", "ed25519")
	p.agent.Queue("triage", puppet.Act{Answer: puppet.Triage("medium")})
	p.agent.Queue("implement", puppet.Act{Shell: "env >seen.txt; cat .git/config >>seen.txt"})
	p.andon(0, key.env(), "new", "Add a feature")
	p.andon(0, key.env(), "approve", "1")

	if err := rig.Push(p.site, rig.DefaultBranch, rig.DefaultBranch, map[string]string{"other.txt": "Other work.\n"}); err != nil {
		t.Fatal(err)
	}
	p.andon(0, key.env(), "rebase", "1")

	// A person pushes while the agent revises, so its work is carried over.
	branch := p.readyPull().Branch
	p.agent.Script = func(call puppet.Call) puppet.Act {
		if !call.Is("implement") {
			return puppet.Act{}
		}
		if err := rig.Push(p.site, branch, branch, map[string]string{"theirs.txt": "Theirs.\n"}); err != nil {
			t.Error(err)
		}
		return puppet.Act{Answer: `{"title": "fix: carry this over", "summary": "Revised."}`}
	}
	p.andon(0, key.env(), "revise", "1", "Add more")
	p.andon(0, key.env(), "approve", "1")

	p.andon(0, key.env(), "new", "Add another", "--body", "## Andon Plan\n\n- [ ] Add another feature\n")

	subjects := p.verified(key, signer)
	t.Log(subjects)
	says(t, subjects, "docs(plan): add the plan", "feat: add the feature", "chore: merge the base branch", "fix: carry this over")
	says(t, must(rig.Git(p.dir, "log", "-1", "--merges", "--format=%cn", rig.DefaultBranch)), "Zoë")
	says(t, must(rig.Git(p.dir, "log", "--branches", "--format=%cn", "-SAdd another feature")), "Zoë")
	omits(t, string(must(os.ReadFile(filepath.Join(p.dir, "seen.txt")))), "SIGNING", "signing")
	if out, err := exec.Command("grep", "-rlF", "-e", keyLine(key.private), p.dir, strings.TrimPrefix(p.env[1], "HOME=")).Output(); err == nil {
		t.Errorf("the key is in %s", out)
	}
}

func TestOtherKeysAndObjectFormatsSign(t *testing.T) {
	for format, args := range map[string][]string{"sha1": {"-t", "rsa", "-b", "2048", "-m", "PEM"}, "sha256": {"-t", "ecdsa"}} {
		t.Run(format, func(t *testing.T) {
			p := newProject(t, func(dir string, files map[string]string) (rig.Site, error) {
				must(rig.Git(dir, "init", "--initial-branch="+rig.DefaultBranch, "--object-format="+format))
				return rig.NewLocal(dir, files)
			})
			key := newSSHKey(t, args...)
			const bot = "line[bot] <7+line[bot]@users.noreply.example.test>"
			p.andon(0, []string{"ANDON_SSH_SIGNING_KEY=" + strings.ReplaceAll(key.private, "\n", "\r\n"), "ANDON_COMMIT_AUTHOR=" + bot}, "new", "Add a feature")
			says(t, p.verified(key, bot), "feat: add the feature")
		})
	}
}

func TestAKeyWithNoAuthorSignsAsAndon(t *testing.T) {
	p := onGitHub(t)
	key := newSSHKey(t, "-t", "ed25519")
	says(t, p.workflow("INPUT_SSH_SIGNING_KEY="+key.private).Log, "will not show them as verified", "commit_author")
	says(t, p.verified(key, "Andon <andon@noreply.invalid>"), "feat: add the feature")
}

func TestMistakesInSigning(t *testing.T) {
	p := onLocal(t)
	key := newSSHKey(t, "-t", "ed25519", "-N", "a passphrase", "-a", "1")
	for setting, complaint := range map[string]string{
		"ANDON_SSH_SIGNING_KEY=" + key.private:            "has a passphrase",
		"ANDON_SSH_SIGNING_KEY=" + key.public:             "is a public key",
		"ANDON_SSH_SIGNING_KEY=" + key.path:               "is not a whole private key",
		"ANDON_COMMIT_AUTHOR=signer@example.test":         `write it as "Name <email>"`,
		"ANDON_COMMIT_AUTHOR=Two\nLines <a@example.test>": `write it as "Name <email>"`,
	} {
		says(t, p.andon(2, []string{setting}, "new", "Add a feature"), complaint)
	}
}
