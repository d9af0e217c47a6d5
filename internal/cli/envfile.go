package cli

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/joho/godotenv"

	"github.com/andon/andon/internal/app"
	"github.com/andon/andon/internal/text"
)

// maxEnvFile is what Linux allows one variable.
const maxEnvFile = 128 << 10

// loadEnvFile exports what --env-file sets, since the HTTP client and the cloud
// vendors' libraries read the process's own environment.
func (p *program) loadEnvFile() error {
	data, err := readFile(p.envFile)
	if err != nil {
		return err
	}
	variables, err := parseEnvFile(data, p.environ)
	if err != nil {
		return app.Usage(fmt.Errorf("%s: %w", p.envFile, err))
	}
	for name, value := range variables {
		// A blank left over from a template does not undo what the shell has set.
		if value == "" {
			continue
		}
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	p.environ = os.Environ()
	return nil
}

func parseEnvFile(data []byte, environ app.Environ) (map[string]string, error) {
	if len(data) > maxEnvFile {
		return nil, fmt.Errorf("it is over %d KB; check that it is the right file", maxEnvFile>>10)
	}
	source, err := text.Decode(data)
	if err != nil {
		return nil, err
	}
	// godotenv would end a key that has no quotes at its first line, and take a
	// comment after a blank value for the value.
	source = regexp.MustCompile(`(?m)^([^#='"\n]+=)[ \t]*(-----BEGIN [A-Z0-9 ]+-----[ \t]*\n[^'"]*?-----END [A-Z0-9 ]+-----)`).ReplaceAllString(source, "$1'$2'")
	source = regexp.MustCompile(`(?m)^([^#='"\n]+=)[ \t]+#.*$`).ReplaceAllString(source, "$1")
	variables, ok := unmarshalEnv(mentioned(source, environ) + source)
	if !ok {
		// godotenv's own error quotes the rest of the file, secrets and all.
		return nil, fmt.Errorf("line %d is not NAME=value, or opens a quote that is never closed; correct it", firstBadLine(source))
	}
	return variables, nil
}

// mentioned sets the shell's variables that source uses as $NAME, since
// godotenv knows only those in its input.
func mentioned(source string, environ app.Environ) string {
	settings := map[string]string{}
	for _, match := range regexp.MustCompile(`\$\{?([A-Z0-9_]+)`).FindAllStringSubmatch(source, -1) {
		if value := environ.Get(match[1]); value != "" && !strings.ContainsAny(value, `'\`) {
			settings[match[1]] = match[1] + "='" + value + "'\n"
		}
	}
	return strings.Join(slices.Collect(maps.Values(settings)), "")
}

func unmarshalEnv(source string) (map[string]string, bool) {
	variables, err := godotenv.Unmarshal(source + "\n")
	for name := range variables {
		if name == "" || strings.ContainsAny(name, " \t") {
			return nil, false
		}
	}
	return variables, err == nil
}

func firstBadLine(source string) int {
	const longestValue = 200 // lines
	lines, start := strings.SplitAfter(source, "\n"), 0
	for end := 1; end <= min(len(lines), start+longestValue); end++ {
		if _, ok := unmarshalEnv(strings.Join(lines[start:end], "")); ok {
			start = end
		}
	}
	return start + 1
}
