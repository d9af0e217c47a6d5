package github_test

import (
	"strings"
	"testing"

	"github.com/andon/andon/internal/forge/github"
)

func TestParseURL(t *testing.T) {
	for urls, addresses := range map[[3]string][]string{
		{"https://github.com", "https://api.github.com", "https://api.github.com/graphql"}: {
			"https://github.com/acme/my.repo", "https://user:secret@GitHub.com:443/acme/my.repo.git/", "http://www.github.com/acme/my.repo",
			"git@github.com:acme/my.repo.git", "github.com:/acme/my.repo", "ssh://git@ssh.github.com:443/acme/my.repo.git",
		},
		{"https://corp.ghe.com", "https://api.corp.ghe.com", "https://api.corp.ghe.com/graphql"}: {
			"https://corp.ghe.com/acme/my.repo", "corp@corp.ghe.com:acme/my.repo.git",
		},
		{"https://git.example", "https://git.example/api/v3", "https://git.example/api/graphql"}: {"ssh://git@git.example:2222/acme/my.repo"},
		{"http://[::1]:8080", "http://[::1]:8080/api/v3", "http://[::1]:8080/api/graphql"}:       {"http://[::1]:8080/acme/my.repo.git"},
	} {
		for _, address := range addresses {
			equal(t, address, must(github.ParseURL(address)),
				github.Options{ServerURL: urls[0], APIURL: urls[1], GraphQLURL: urls[2], Owner: "acme", Repo: "my.repo"})
		}
	}
	for _, address := range []string{
		"", "acme/repo", "/srv/acme/repo.git", "file:///acme/repo", "ftp://git.example/acme/repo", "https://git.example/acme/..",
		"https://user:secret@git.example/acme", "https://git.example/acme/repo/issues/1", "https://git.example/acme/a%20b",
	} {
		if _, err := github.ParseURL(address); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("ParseURL(%q) gave the error %v", address, err)
		}
	}
}

func TestNewRefusesBadOptions(t *testing.T) {
	for want, spoil := range map[string]func(*github.Options){
		"token":          func(o *github.Options) { o.Token = "secret\n" },
		"owner and name": func(o *github.Options) { o.Repo = "../x" },
		"not the URL":    func(o *github.Options) { o.APIURL = "git.example/api/v3" },
		"share a host":   func(o *github.Options) { o.GraphQLURL = "https://other.example/graphql" },
	} {
		opts := must(github.ParseURL("https://git.example/acme/repo"))
		opts.Token = "secret"
		spoil(&opts)
		if _, err := github.New(opts); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("error = %v, want %q", err, want)
		}
	}
}
