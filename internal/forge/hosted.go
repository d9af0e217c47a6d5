package forge

import (
	"context"
	"errors"
	"strings"
)

// Credential gives the token to send now. If the forge has just turned one
// down, that is passed as rejected, and "" means that trying again is no use.
type Credential func(ctx context.Context, rejected string) (string, error)

// FixedToken is a credential that cannot be renewed.
func FixedToken(token string) Credential {
	return func(_ context.Context, rejected string) (string, error) {
		if rejected != "" {
			return "", nil
		}
		return token, nil
	}
}

// Use calls send with a token, and again while it is turned down and there is
// hope. Its error is a failure to get a token.
func (c Credential) Use(ctx context.Context, send func(token string) (turnedDown bool)) error {
	const maxTries = 5
	token, err := c(ctx, "")
	if token == "" && err == nil {
		return errors.New("there is no token to send")
	}
	for try := 1; err == nil && token != "" && send(token) && try < maxTries; try++ {
		token, err = c(ctx, token)
	}
	return err
}

// ValidToken reports whether a token can go in an HTTP header.
func ValidToken(token string) bool {
	return token != "" && !strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' })
}

// HostedRemote reaches the repository "owner/name" on a server.
func HostedRemote(server, fullName string, credential Credential) Remote {
	return Remote{URL: server + "/" + fullName + ".git", Credential: credential, DefaultRef: "HEAD"}
}

// ValidName reports whether an owner, repository or login is safe in a URL's path.
func ValidName(name string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."
	return name != "" && name != "." && name != ".." && strings.Trim(name, allowed) == ""
}

// SameText allows for a forge trimming a text and changing its line ends.
func SameText(a, b string) bool {
	tidy := func(s string) string { return strings.TrimSpace(strings.ReplaceAll(s, "\r\n", "\n")) }
	return tidy(a) == tidy(b)
}
