package main

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/andon/andon/internal/config"
)

func TestFilesAreCurrent(t *testing.T) {
	files, err := generate()
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range files {
		if got, err := os.ReadFile(path); err != nil || string(got) != want {
			t.Errorf("%s is stale or missing; run go run ./test/gendocs", path)
		}
	}
}

func TestSchemaAgreesWithTheParser(t *testing.T) {
	file, err := schemaFile()
	if err != nil {
		t.Fatal(err)
	}
	var schema jsonschema.Schema
	if err := json.Unmarshal([]byte(file), &schema); err != nil {
		t.Fatal(err)
	}
	resolved, err := schema.Resolve(&jsonschema.ResolveOptions{ValidateDefaults: true})
	if err != nil {
		t.Fatal(err)
	}
	example := strings.TrimPrefix(strings.Split(intro, "```")[1], "yaml")
	for source, valid := range map[string]bool{
		example: true, "verify:": true, "labels: {type: false}": true, "lease: 1h30m": true, "prices: {a: {input: 0, output: 1.5}}": true,
		"verfy: {}": false, "lease: 15": false, "review: {confidence: 101}": false, "review: {lenses: [bugs, bugs]}": false,
		"stages: {review: {budget_usd: 0}}": false, "sandbox: {ports: [0]}": false, "agent: {engine: other}": false,
	} {
		var instance any
		if err := yaml.Unmarshal([]byte(source), &instance); err != nil {
			t.Fatal(err)
		}
		_, parseErr := config.Parse(config.Source{Name: "config.yml", Data: []byte(source)})
		if schemaErr := resolved.Validate(instance); (schemaErr == nil) != valid || (parseErr == nil) != valid {
			t.Errorf("%q: the schema says %v, and the parser %v", source, schemaErr, parseErr)
		}
	}
}
