package gitea

import (
	"crypto/rand"
	"fmt"

	sdk "code.gitea.io/sdk/gitea"
)

// Admin administers the site, and owns Org.
const (
	Admin = "site-admin"
	Org   = "acme"
)

const password = "only-on-loopback"

func (s *Server) client(options ...sdk.ClientOption) *sdk.Client {
	client, _ := sdk.NewClient(s.URL, append(options, sdk.SetGiteaVersion(""))...) // these options cannot fail
	return client
}

func (s *Server) populate() error {
	out, err := s.command("admin", "user", "create", "--admin", "--username", Admin, "--password", password,
		"--email", Admin+"@example.test", "--must-change-password=false").CombinedOutput()
	if err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	if s.tokens[Admin], err = s.newToken(Admin, sdk.AccessTokenScopeAll); err != nil {
		return err
	}
	_, _, err = s.Root().CreateOrg(sdk.CreateOrgOption{Name: Org, Visibility: sdk.VisibleTypePublic})
	return err
}

// Root acts as Admin.
func (s *Server) Root() *sdk.Client {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.client(sdk.SetToken(s.tokens[Admin]))
}

// As acts as a person, whose account is made on first use. Accounts are shared
// by every test; roles belong to a repository.
func (s *Server) As(login string) (*sdk.Client, error) {
	token, err := s.Token(login)
	return s.client(sdk.SetToken(token)), err
}

// Token is a person's token with the scopes or, given none, with every scope.
func (s *Server) Token(login string, scopes ...sdk.AccessTokenScope) (_ string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.tokens[login] == "" {
		_, _, err = s.client(sdk.SetToken(s.tokens[Admin])).AdminCreateUser(sdk.CreateUserOption{
			Username: login, Email: login + "@example.test", Password: password, MustChangePassword: new(false),
		})
		if err != nil {
			return "", fmt.Errorf("make the account %s: %w", login, err)
		}
		s.tokens[login], err = s.newToken(login, sdk.AccessTokenScopeAll)
	}
	if err != nil || len(scopes) == 0 {
		return s.tokens[login], err
	}
	key := fmt.Sprint(login, scopes)
	if s.tokens[key] == "" {
		s.tokens[key], err = s.newToken(login, scopes...)
	}
	return s.tokens[key], err
}

func (s *Server) newToken(login string, scopes ...sdk.AccessTokenScope) (string, error) {
	token, _, err := s.client(sdk.SetBasicAuth(login, password)).CreateAccessToken(sdk.CreateAccessTokenOption{Name: rand.Text(), Scopes: scopes})
	if err != nil {
		return "", fmt.Errorf("make a token for %s: %w", login, err)
	}
	return token.Token, nil
}
