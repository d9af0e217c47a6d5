package gitea

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	sdk "code.gitea.io/sdk/gitea"
)

// RepoOptions describe a new repository.
type RepoOptions struct {
	// Owner is a person, or by default Org.
	Owner         string
	DefaultBranch string
	Private       bool
	// AllHooks keeps the git hooks that refuse a push. Without it pushes are
	// several times faster, and no role or branch rule stops one.
	AllHooks bool
}

// Repo is a repository of its own for one test.
type Repo struct {
	*Server
	Owner, Name string
	// GitDir is the bare repository, for looking at.
	GitDir string
}

// NewRepo makes an empty repository.
func (s *Server) NewRepo(o RepoOptions) (*Repo, error) {
	s.mu.Lock()
	s.repos++
	r := &Repo{Server: s, Owner: cmp.Or(o.Owner, Org), Name: fmt.Sprint("project-", s.repos)}
	s.mu.Unlock()
	r.GitDir = filepath.Join(s.dir, "data", "gitea-repositories", strings.ToLower(r.Owner), r.Name+".git")
	if r.Owner != Org {
		if _, err := s.Token(r.Owner); err != nil {
			return nil, err
		}
	}
	if _, _, err := s.Root().AdminCreateRepo(r.Owner, sdk.CreateRepoOption{Name: r.Name, DefaultBranch: o.DefaultBranch, Private: o.Private}); err != nil {
		return nil, fmt.Errorf("make a repository: %w", err)
	}
	if o.AllHooks {
		return r, nil
	}
	return r, r.trimHooks()
}

// recordBranches runs Gitea's post-receive hook unless only ledgers moved, which it would ignore.
const recordBranches = `#!/bin/sh
refs=$(cat)
case $refs in *" refs/heads/"* | *" refs/tags/"*)
	echo "$refs" | GOGC=off GOMAXPROCS=1 hooks/post-receive.d/gitea
esac
`

// trimHooks saves most of a push's cost: each hook starts the whole program.
func (r *Repo) trimHooks() error {
	hook := func(name string) string { return filepath.Join(r.GitDir, "hooks", name) }
	// A child forked meanwhile would hold the script open, and it could not be run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return errors.Join(os.Remove(hook("update")), os.Remove(hook("pre-receive")), os.WriteFile(hook("post-receive"), []byte(recordBranches), 0o755))
}

// FullName is "owner/name".
func (r *Repo) FullName() string { return r.Owner + "/" + r.Name }

// SetRole makes a person a collaborator. Gitea has read, write and admin, so
// triage is read and maintain is admin. With none they only have an account.
func (r *Repo) SetRole(login, role string) error {
	if _, err := r.Token(login); err != nil {
		return err
	}
	mode := map[string]sdk.AccessMode{
		"read": sdk.AccessModeRead, "triage": sdk.AccessModeRead, "write": sdk.AccessModeWrite,
		"maintain": sdk.AccessModeAdmin, "admin": sdk.AccessModeAdmin,
	}[role]
	if mode == "" {
		_, err := r.Root().DeleteCollaborator(r.Owner, r.Name, login)
		return err
	}
	_, err := r.Root().AddCollaborator(r.Owner, r.Name, login, sdk.AddCollaboratorOption{Permission: &mode})
	return err
}
