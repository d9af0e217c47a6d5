package proxy

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/andon/andon/internal/config"
)

// Withheld is what no command may have and no log may show.
type Withheld struct {
	// Variables may hold a credential or lead to one.
	Variables []string
	// Paths are files and folders, which need not exist.
	Paths   []string
	Secrets []string
}

// Clouds names the providers whose credentials are withheld only on request.
func Clouds() []string { return []string{amazon.name, google.name, azure.name} }

// Withheld is every model key, used or not, and the credentials of the clouds
// among providers and of the one that the environment chooses.
func (p *Proxy) Withheld(providers ...string) Withheld {
	var w Withheld
	hold := func(names []string) {
		w.Variables = append(w.Variables, names...)
		for _, name := range names {
			w.Secrets = append(w.Secrets, p.env.key(name), p.env[name])
		}
	}
	hold(config.ModelCredentials())
	for _, c := range clouds {
		if c.name != p.usual && !slices.Contains(providers, c.name) {
			continue
		}
		hold(c.secrets)
		w.Variables = append(w.Variables, c.files...)
		if home := p.env["HOME"]; home != "" {
			dir := filepath.Join(home, c.home)
			w.Paths = append(w.Paths, dir)
			w.Secrets = slices.Concat(w.Secrets, secretsIn(filepath.Join(dir, "credentials")), secretsIn(filepath.Join(dir, "application_default_credentials.json")))
		}
		for _, name := range c.files {
			if path, err := filepath.Abs(p.env[name]); err == nil && p.env[name] != "" {
				w.Paths, w.Secrets = append(w.Paths, path), append(w.Secrets, secretsIn(path)...)
			}
		}
	}
	w.Secrets = slices.Compact(slices.DeleteFunc(w.Secrets, func(secret string) bool { return secret == "" }))
	return w
}

// secretsIn finds the secrets in a file that is a bare token, a key, Google's
// JSON or AWS's settings. Names and addresses there are harmless, and may well
// be in the project too.
func secretsIn(path string) []string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	f, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer f.Close()
	data, _ := io.ReadAll(io.LimitReader(f, 1<<20))
	text := strings.TrimSpace(string(data))
	if !strings.ContainsAny(text, " \n{[") || strings.HasPrefix(text, "-----BEGIN") {
		return []string{text}
	}
	var secrets []string
	field := regexp.MustCompile(`(?i)\b(?:private_key|client_secret|refresh_token|authorization|aws_secret_access_key|aws_session_token)"?[ \t]*[:=][ \t]*("(?:[^"\\]|\\.)*"|\S+)`)
	for _, match := range field.FindAllStringSubmatch(text, -1) {
		secret := match[1]
		if unquoted, err := strconv.Unquote(secret); err == nil {
			secret = unquoted
		}
		secrets = append(secrets, strings.TrimPrefix(secret, "Bearer "))
	}
	return secrets
}
