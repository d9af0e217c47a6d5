package line

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/andon/andon/internal/secret"
)

func TestATrailIsRedactedThroughItsEscapes(t *testing.T) {
	const held = `pass"word<with>\escapes`
	encoded, _ := json.Marshal(AuditEvent{Why: "it said " + held, Error: "-----BEGIN RSA PRIVATE KEY-----\n" + strings.Repeat("MIIEowIBAAKCAQEA", 4), PR: 7})
	var event AuditEvent
	err := json.Unmarshal(redactStrings(encoded, secret.New([]string{held}).Redact), &event)
	if err != nil || event.Why != "it said [redacted]" || event.Error != "[redacted]" || event.PR != 7 {
		t.Errorf("event = %+v, %v", event, err)
	}
}

func TestLogsArePrunedByAgeAndSize(t *testing.T) {
	root, now := t.TempDir(), time.Now()
	for _, log := range []struct {
		name        string
		size, hours int
	}{{"1/expired", 1, 100}, {"2/crowded-out", 40, 4}, {"2/older", 40, 3}, {"3/huge", 200, 2}, {"3/newest", 40, 1}} {
		path, at := filepath.Join(root, log.name), now.Add(-time.Duration(log.hours)*time.Hour)
		_ = os.Mkdir(filepath.Dir(path), 0o700)
		_ = os.WriteFile(path, make([]byte, log.size), 0o600)
		if err := os.Chtimes(path, at, at); err != nil {
			t.Fatal(err)
		}
	}
	err := pruneLogs(root, now.Add(-50*time.Hour), 100)
	folders, _ := fs.Glob(os.DirFS(root), "*")
	files, _ := fs.Glob(os.DirFS(root), "*/*")
	if left := slices.Concat(folders, files); err != nil || !slices.Equal(left, []string{"2", "3", "2/older", "3/newest"}) {
		t.Errorf("left %v, %v", left, err)
	}
}
