package identity

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/andon/andon/test/hub"
	"github.com/andon/andon/test/rig"
)

func (p *project) write(name, content string) {
	p.Helper()
	if err := rig.WriteFiles(p.dir, map[string]string{name: content}); err != nil {
		p.Fatal(err)
	}
}

func TestEnvFilesAsPeopleSaveThem(t *testing.T) {
	p := onGitHub(t)
	app := p.app("line", mainKey())
	id, key := "ANDON_APP_CLIENT_ID="+app.ClientID+"\n", app.PrivateKey
	plain := id + `ANDON_APP_PRIVATE_KEY="` + key + "\"\n"
	for name, content := range map[string]string{
		"plain":          plain,
		"Notepad":        "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n"),
		"PowerShell":     must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(plain, "\n", "\r\n"))),
		"a shell's":      "# It's the App.\n\nexport " + id + "export ANDON_APP_PRIVATE_KEY='" + key + "'",
		"no quotes":      "ANDON_APP_PRIVATE_KEY=" + key + id,
		"written breaks": id + "ANDON_APP_PRIVATE_KEY=" + strings.ReplaceAll(key, "\n", `\n`),
		"a template":     "ANDON_TOKEN= # optional\nGH_HOST=\n  ANDON_APP_CLIENT_ID = " + app.ClientID + "  # ours\nANDON_APP_PRIVATE_KEY=${FROM_THE_SHELL}\n",
	} {
		t.Log(name)
		p.write("app.env", content)
		p.hub.ResetCounts()
		p.andon(0, []string{"ANDON_APP_CLIENT_ID=Iv23liOverridden", "FROM_THE_SHELL=" + key}, "status", "--env-file", "app.env")
		p.actedAs(hub.Fetch, "line[bot]")
	}
}

func TestAnEnvFileIsReadOnlyWhenNamed(t *testing.T) {
	p := onGitHub(t)
	p.write(".env", strings.Join(p.github.Env(), "\n"))
	says(t, p.andon(2, nil, "run", "1"), "no token for")
	says(t, p.andon(0, nil, "run", "1", "--env-file", ".env"), "andon approve 1 --repo "+p.hub.URL+"/acme/widgets --env-file .env")
}

func TestABadEnvFileIsNotQuoted(t *testing.T) {
	p := onLocal(t)
	const secret = "not-to-be-shown"
	for content, complaint := range map[string]string{
		"A=1\nB='two\nlines'\n" + secret + "\nC=" + secret: "bad.env: line 4 is not NAME=value",
		"A=1\nB=\"" + secret + "\nC=3\n":                   "bad.env: line 2",
		"set B=" + secret:                                  "bad.env: line 1",
		pkcs1(mainKey()):                                   "bad.env: line 1",
		"A=\x00":                                           "not UTF-8 text",
		strings.Repeat("A=1\n", 1<<16):                     "over 128 KB",
	} {
		p.write("bad.env", content)
		out := p.andon(2, nil, "status", "--env-file", "bad.env")
		says(t, out, complaint)
		omits(t, out, secret, keyLine(pkcs1(mainKey())))
	}
	says(t, p.andon(2, nil, "status", "--env-file", "missing.env"), "check the path")
}
