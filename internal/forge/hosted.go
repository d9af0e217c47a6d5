package forge

import (
	"encoding/base64"
	"strings"
)

// HostedRemote reaches the repository "owner/name" on a server, with a token.
func HostedRemote(server, fullName, token string) Remote {
	return Remote{
		URL:           server + "/" + fullName + ".git",
		Authorization: "Basic " + base64.StdEncoding.EncodeToString([]byte("x-access-token:"+token)),
		DefaultRef:    "HEAD",
	}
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
