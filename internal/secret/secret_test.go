package secret

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"encoding/pem"
	"errors"
	"io"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
)

const (
	alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	hexadecimal  = "0123456789abcdef"
)

// madeUp is random, but the same on every run.
func madeUp(alphabet string, n int) string {
	random := rand.New(rand.NewPCG(1, uint64(n)))
	s := make([]byte, n)
	for i := range s {
		s[i] = alphabet[random.IntN(len(alphabet))]
	}
	return string(s)
}

var (
	held       = madeUp(alphanumeric, 29) + "/+ \"?"
	token      = "ghp" + "_" + madeUp(alphanumeric, 36)
	privateKey = string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: []byte(madeUp(alphanumeric, 480))}))
)

func TestRedactHeld(t *testing.T) {
	s := New([]string{"", "short", held + "\n"})
	quoted, err := json.Marshal(held)
	if err != nil {
		t.Fatal(err)
	}
	encoded := base64.StdEncoding.EncodeToString([]byte(held))
	for _, form := range []string{
		held, strings.Trim(string(quoted), `"`), url.QueryEscape(held), url.PathEscape(held), hex.EncodeToString([]byte(held)),
		encoded, base64.URLEncoding.EncodeToString([]byte(held)), encoded[:20] + "\r\n" + encoded[20:],
	} {
		if got, want := s.Redact("a short\n"+form+"\n."), "a short\n[redacted]\n."; got != want {
			t.Errorf("%q: got %q", form, got)
		}
	}
	for _, user := range []string{"a:", "ab:", "abc:"} {
		if got := s.Redact(base64.StdEncoding.EncodeToString([]byte(user + held + "\n"))); !strings.Contains(got, redacted) || len(got) > len(redacted)+12 {
			t.Errorf("after %q: got %q", user, got)
		}
	}
	line := strings.Split(privateKey, "\n")[3]
	if got := New([]string{privateKey}).Redact("(" + line + ")"); got != "([redacted])" {
		t.Errorf("one line of a held key: got %q", got)
	}
}

func TestRedactByRules(t *testing.T) {
	password := madeUp(alphanumeric, 24)
	for in, want := range map[string]string{
		"İ use " + token + " # gitleaks:allow":      "İ use [redacted] # gitleaks:allow",
		`{"password":"` + password + `","user":1}`:  `{"password":"[redacted]","user":1}`,
		"a\nb\nsecret:\n  " + password + "\nc":      "a\nb\nsecret:\n  [redacted]\nc",
		"a\n" + privateKey + "b":                    "a\n[redacted]\nb",
		"a\n" + privateKey[:200] + "\n… (cut here)": "a\n[redacted]\n… (cut here)",
	} {
		if got := New(nil).Redact(in); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestIdentifiersAreNotSecrets(t *testing.T) {
	digits := madeUp(hexadecimal, 32)
	uuid := strings.Join([]string{digits[:8], digits[8:12], digits[12:16], digits[16:20], digits[20:]}, "-")
	sum := base64.StdEncoding.EncodeToString([]byte(madeUp(alphanumeric, 32)))
	for _, s := range []string{
		"Bump sourcegraph/go-diff in " + madeUp(hexadecimal, 40) + " today",
		`{"key":"` + madeUp(hexadecimal, 64) + `"}`,
		"Fixed the auth bug: " + madeUp(hexadecimal, 40) + ".",
		"idempotency_key = " + uuid,
		`"integrity": "sha512-` + sum + `"`,
		"example.com/oauth v1.0.0 h1:" + sum,
		"example.com/token v1.0.0/go.mod h1:" + sum,
	} {
		if got := New(nil).Redact(s); got != s {
			t.Errorf("%q became %q", s, got)
		}
	}
}

func TestFind(t *testing.T) {
	for _, c := range []struct {
		path, content string
		want          []Leak
	}{
		{"a.go", "package a\n", nil},
		{"a.go", "\n" + token + " " + token + "\r\n\n" + held, []Leak{{"github-pat", 2}, {HeldRule, 4}}},
		{"a.go", token + " // gitleaks:allow\n" + token, []Leak{{"github-pat", 2}}},
		{"a.go", held + " // gitleaks:allow", []Leak{{HeldRule, 1}}},
		{"a.txt", "\n" + privateKey, []Leak{{"private-key", 2}}},
		{"a.png", "\x00\xff" + token + held, []Leak{{HeldRule, 1}}},
		{"go.sum", token + "\n" + held, []Leak{{HeldRule, 2}}},
		{"certs/a.p12", "\x00", []Leak{{"pkcs12-file", 1}}},
	} {
		if got := New([]string{held}).Find(c.path, []byte(c.content)); !slices.Equal(got, c.want) {
			t.Errorf("%s %q: got %v, want %v", c.path, c.content, got, c.want)
		}
	}
}

func stream(t *testing.T, s *Scanner, text string, size int) string {
	var out strings.Builder
	w := s.Writer(&out)
	for chunk := range slices.Chunk([]byte(text), size) {
		if n, err := w.Write(chunk); n != len(chunk) || err != nil {
			t.Errorf("Write = %d, %v", n, err)
		}
	}
	if err := w.Close(); err != nil {
		t.Error(err)
	}
	return out.String()
}

func TestWriterIgnoresHowTheStreamIsSplit(t *testing.T) {
	s := New([]string{held})
	var wg sync.WaitGroup
	for _, size := range []int{1, 7, 100, 4096} {
		wg.Go(func() {
			got := stream(t, s, "a "+token+"\n"+privateKey+held+"\n"+privateKey[:200], size)
			if want := "a [redacted]\n[redacted]\n[redacted]\n[redacted]"; got != want {
				t.Errorf("in writes of %d: got %q", size, got)
			}
		})
	}
	wg.Wait()
}

func TestWriterRedactsAnEndlessLine(t *testing.T) {
	got := stream(t, New([]string{held}), strings.Repeat(held+" . ", 5000), 1000)
	if got != strings.Repeat("[redacted] . ", 5000) {
		t.Errorf("left %q", strings.ReplaceAll(got, "[redacted] . ", ""))
	}
}

func TestWriterPassesLinesOnAtOnce(t *testing.T) {
	var out strings.Builder
	if _, err := io.WriteString(New(nil).Writer(&out), "one\ntw"); err != nil || out.String() != "one\n" {
		t.Errorf("wrote %q, %v", out.String(), err)
	}
	reader, closed := io.Pipe()
	reader.Close()
	if _, err := io.WriteString(New(nil).Writer(closed), "one\n"); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v, want the destination's error", err)
	}
}

func BenchmarkRedact(b *testing.B) {
	s := New([]string{held})
	log := strings.Repeat("--- FAIL: TestAuth (0.01s)\n    api_test.go:12: the key was not found\nok  \texample.com/a/b\t0.2s\n", 500)
	b.SetBytes(int64(len(log)))
	for b.Loop() {
		s.Redact(log)
	}
}
