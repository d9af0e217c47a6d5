package config

import (
	"encoding/binary"
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf16"
)

func parse(t *testing.T, files ...string) Config {
	t.Helper()
	var sources []Source
	for _, file := range files {
		sources = append(sources, Source{"config.yml", []byte(file)})
	}
	c, err := Parse(sources...)
	if err != nil {
		t.Fatalf("%q: %v", files, err)
	}
	return c
}

func TestSourcesOverrideKeyByKey(t *testing.T) {
	want := Default()
	want.Verify.Commands, want.Verify.Attempts = []string{"true", "1.10"}, 5
	want.Agent.Model, want.Stages.Review.Timeout = "opus", 90*time.Second
	want.Context, want.Sandbox.Ports, want.Sandbox.Enabled = nil, []int{5432}, false
	want.Prices = map[string]Price{"model-4.5": {Input: 1.5, Output: 9}}
	got := parse(t,
		"verify: {commands: [a, b, c], attempts: 5}\nagent: {model: opus}\nprices: {model-4.5: {input: 1.5, output: 2}}",
		"verify: {commands: [true, 1.10]}\nagent:\ncontext: []\nstages: {review: {timeout: 90s}}\nprices: {model-4.5: {output: 9}}",
		"sandbox: {ports: [5432], enabled: false}")
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
}

func inUTF16(s string) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + s)) {
		data = binary.LittleEndian.AppendUint16(data, unit)
	}
	return string(data)
}

func TestFilesAsPeopleWriteThem(t *testing.T) {
	const clean = "base: é\nverify:\n  attempts: 2\n"
	for want, variants := range map[string][]string{
		"{}": {"", "\n", "# nothing\n", "---\n", "---\n# nothing\n...\n", "verify:\n", "verify:\n  # attempts: 9\nreview: ~\n", "labels: {type: true, size: {s: on}}"},
		clean: {
			"\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), inUTF16(clean), "---\n" + clean + "---\n", "%YAML 1.2\n---\n" + clean,
			`{"base": "é", "verify": {"attempts": "2"}}`, "{\n\t\"base\": \"é\",\n\t\"verify\": {\"attempts\": 2.0}\n}", "base:\t!!str é\t# note\nverify:\n    attempts: 2  \n",
		},
		"paused: true":                         {"paused: yes", "paused: On", "paused: 'TRUE'"},
		"lease: 90m":                           {"lease: 1h 30m", "lease: 1.5H"},
		"review: {lenses: [bugs, security]}":   {"review:\n  lenses: Bugs, SECURITY", "review:\n  lenses:\n  - bugs\n  - # smells\n  - security"},
		"verify: {commands: ['make a, b']}":    {"verify:\n  commands: make a, b", "verify:\n  commands: |\n    make a, b\n", "verify:\n  commands:\n    - >\n      make\n      a, b\n"},
		"agent: {command: [./agent]}":          {"agent: {command: ./agent}"},
		"protected: ['*.{key,pem}']":           {"protected: '*.{key,pem}'"},
		"labels: {type: {bug: '', chore: ''}}": {"labels: {type: {bug: false, chore: no}}"},
		"labels: {type: false}":                {"labels: {type: {feature: '', bug: '', improvement: '', chore: ''}}"},
		"stages: {triage: {model: a, effort: low}, review: {model: a, effort: max}}": {
			"stages:\n  triage: &cheap\n    model: a\n    effort: low\n  review:\n    effort: max\n    <<: *cheap",
			"x-model: &m a\nstages:\n  triage: {model: *m, effort: low}\n  review: {model: *m, effort: max}",
		},
	} {
		for _, variant := range variants {
			if got := parse(t, variant); !reflect.DeepEqual(got, parse(t, want)) {
				t.Errorf("%q differs from %q: %+v", variant, want, got)
			}
		}
	}
}

func TestErrorsNameThePlaceAndTheRemedy(t *testing.T) {
	for file, want := range map[string]string{
		"\nverfy: {}":                                      ":2: verfy: unknown key; did you mean verify?",
		"review:\n  maxRounds: 1":                          ":2: review.maxRounds: unknown key; did you mean max_rounds?",
		"verify:\nattempts: 1":                             ":2: attempts: unknown key here; move or indent it so that it is verify.attempts",
		"budget: {paused: true}":                           "so that it is paused",
		"verify.attempts: 1":                               "write verify: {attempts: …}",
		"budget: {zzz: 1}":                                 "use one of issue_usd, day_usd",
		"verify: make test":                                `:1: verify: expected "key: value" lines`,
		"- a":                                              `:1: expected "key: value" lines`,
		"base: [a]":                                        "takes a single value",
		"context: {a: b}":                                  "takes a list",
		"trigger: {on_open: triag}":                        `"triag" is not one of run, triage, ignore; did you mean triage?`,
		"review:\n  lenses:\n  - bugs\n  - x":              `:4: review.lenses: "x" is not allowed; use one of compliance,`,
		"review: {lenses: [bugs, Bugs]}":                   "listed twice",
		"review: {lenses: []}":                             ":1: review.lenses: is empty",
		"review: {per_lens: {bug: {effort: low}}}":         ":1: review.per_lens.bug: is not a built-in lens; use one of compliance,",
		"review: {confidence: 101}":                        "from 0 to 100",
		"review: {confidence: 0.8}":                        "not a whole number",
		"review: {max_rounds: -1}":                         "0 or more",
		"verify: {attempts: 0}":                            "1 or more",
		"verify: {attempts: 1e30}":                         "too large",
		"budget: {day_usd: 0}":                             "above 0",
		"budget: {day_usd: NaN}":                           "not a number",
		"budget:\n  day_usd: 1,000":                        "not a number",
		"sandbox: {ports: [70000]}":                        "from 1 to 65535",
		"sandbox: {hosts: ['https://example.com']}":        "no scheme or path",
		"setup: {env: [A=b]}":                              "give the name alone",
		"sandbox: {env: [ACTIONS_ID_TOKEN_REQUEST_TOKEN]}": "credential",
		"setup: {env: [INPUT_GITHUB_TOKEN]}":               "credential",
		"lease: 15":                                        "with the unit s, m or h",
		"lease: 10ms":                                      "1s or more",
		"paused: maybe":                                    "true or false",
		"base: “main”":                                     "curly quotes",
		"base: a..b":                                       "not a branch name",
		"context: [../a.md]":                               "not a file in the repository",
		"labels: {prefix: 'andon:'}":                       "Andon adds the colon",
		"labels: {size: maybe}":                            "write false to turn these labels off",
		"trigger: {label: ''}":                             "1 to 50 characters",
		"protected: ['a[']":                                "each bracket closed",
		`protected: [docs\a]`:                              "forward slashes",
		"protected:\n  - *.pem":                            "put quotes around a value that starts with *",
		"protected:\n  - !AGENTS.md\n  - a":                ":2: YAML takes \"!AGENTS.md\" for a tag; put quotes",
		"verify:\n  commands:\n  - echo a: b":              ":3: verify.commands: each item must be a single value",
		"agent:\n  engine: command":                        ":2: agent.engine: the command engine needs a program",
		"stages:\n  review: {engine: command}":             ":2: stages.review.engine: the command engine",
		"agent: {command: python3 a.py}":                   "list the program and each argument",
		"prices:\n  a: {input: 1}":                         ":2: prices.a: has no output price",
		"base: a\n\nbase: b":                               ":3: base: is already set on line 1",
		"base: a\n---\nbase: b":                            ":3: a second YAML document",
		"verify:\n\tattempts: 1":                           ":2: indented with a tab",
		"verify:\n\u00a0\u00a0attempts: 1":                 ":2: indented with the special space U+00A0",
		"paused: no\nbase:\u00a0a\nlease: 1m":              ":2: a non-breaking space",
		"base: 'a":                                         ":1: not valid YAML",
		"agent: &a\n  <<: *a":                              "merges a section into itself",
		"base: caf\xe9":                                    "save the file as UTF-8",
		strings.Repeat("#", maxSize+1):                     "the limit is",
		strings.Repeat("[", 5000):                          "nested too deeply",
		strings.Repeat("- ", 5000):                         "nested too deeply",
	} {
		_, err := Parse(Source{"first.yml", []byte("paused: true")}, Source{"second.yml", []byte(file)})
		if e, ok := errors.AsType[*Error](err); !ok || e.File != "second.yml" || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q\n got %v\nwant %s", file, err, want)
		}
	}
}

func TestALaterSourceCanSupplyTheCommand(t *testing.T) {
	if c := parse(t, "agent: {engine: command}", "agent: {command: [a, '']}"); len(c.AgentFor(StageReview).Command) != 2 {
		t.Errorf("got %+v", c.Agent)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("agent: &a {model: b, tools: [Read]}\nstages:\n  review:\n    <<: *a\nverify:\n  commands:\n  - |\n    c\nlabels: {type: no}")
	f.Fuzz(func(t *testing.T, file string) {
		_, err := Parse(Source{"config.yml", []byte(file)})
		if e, ok := errors.AsType[*Error](err); err != nil && (!ok || e.File != "config.yml" || strings.ContainsAny(err.Error(), "\n\x1b")) {
			t.Errorf("got %q", err)
		}
	})
}
