package hub

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/parser"
	"github.com/vektah/gqlparser/v2/validator"

	"github.com/andon/andon/test/tools"
)

const (
	openAPIFile = "@octokit/openapi/generated/api.github.com.json"
	graphQLFile = "@octokit/graphql-schema/schema.graphql"
)

type schemas struct {
	rest    *openapi3.T
	graphQL *ast.Schema
}

var loadSchemas = sync.OnceValues(func() (*schemas, error) {
	rest, restErr := loadOpenAPI()
	graphQL, graphQLErr := loadGraphQL()
	if err := errors.Join(restErr, graphQLErr); err != nil {
		return nil, fmt.Errorf("load GitHub's schemas, which `make tools` installs: %w", err)
	}
	return &schemas{rest, graphQL}, nil
})

func loadGraphQL() (*ast.Schema, error) {
	text, err := os.ReadFile(tools.PackagePath(graphQLFile))
	if err != nil {
		return nil, err
	}
	doc, err := parser.ParseSchemas(validator.Prelude, &ast.Source{Name: graphQLFile, Input: string(text)})
	if err != nil {
		return nil, err
	}
	// GitHub deprecates fields whose interfaces do not, which gqlparser refuses.
	for _, definition := range doc.Definitions {
		for _, field := range definition.Fields {
			field.Directives = slices.DeleteFunc(field.Directives, func(d *ast.Directive) bool { return d.Name == "deprecated" })
		}
	}
	return validator.ValidateSchemaDocument(doc)
}

// loadOpenAPI loads only the operations that are served: the whole description
// takes seconds and half a gigabyte, in every test binary.
func loadOpenAPI() (*openapi3.T, error) {
	source := tools.PackagePath(openAPIFile)
	info, err := os.Stat(source)
	if err != nil {
		return nil, err
	}
	var patterns []string
	for _, route := range allFeatures().routes {
		patterns = append(patterns, route.pattern)
	}
	key := sha256.Sum256(fmt.Append(nil, info.Size(), info.ModTime().UnixNano(), patterns))
	cache := filepath.Join(tools.Root(), ".tools", "cache", fmt.Sprintf("openapi-%x.json", key[:8]))
	pruned, err := os.ReadFile(cache)
	if err != nil {
		if pruned, err = pruneOpenAPI(source, patterns); err != nil {
			return nil, err
		}
		_ = writeAtomically(cache, pruned) // without the cache, the next load is only slower
	}
	return openapi3.NewLoader().LoadFromData(pruned)
}

// sections is two levels of a JSON object: paths and their methods, or kinds of
// component and their names.
type sections map[string]map[string]json.RawMessage

func (s sections) put(section, name string, value json.RawMessage) {
	if s[section] == nil {
		s[section] = map[string]json.RawMessage{}
	}
	s[section][name] = value
}

var componentRef = regexp.MustCompile(`"\$ref":\s*"#/components/([^/"]+)/([^/"]+)`)

func pruneOpenAPI(source string, patterns []string) ([]byte, error) {
	data, err := os.ReadFile(source)
	if err != nil {
		return nil, err
	}
	var doc struct {
		OpenAPI    string          `json:"openapi"`
		Info       json.RawMessage `json:"info"`
		Paths      sections        `json:"paths"`
		Components sections        `json:"components"`
	}
	if err := json.Unmarshal(data, &doc); err != nil {
		return nil, err
	}
	paths, components := sections{}, sections{}
	var follow func(json.RawMessage)
	follow = func(value json.RawMessage) {
		for _, ref := range componentRef.FindAllStringSubmatch(string(value), -1) {
			if kind, name := ref[1], ref[2]; components[kind][name] == nil {
				components.put(kind, name, doc.Components[kind][name])
				follow(doc.Components[kind][name])
			}
		}
	}
	for _, pattern := range patterns {
		method, path, _ := strings.Cut(pattern, " ")
		operation := doc.Paths[path][strings.ToLower(method)]
		if operation == nil {
			return nil, fmt.Errorf("GitHub has no operation %s", pattern)
		}
		paths.put(path, strings.ToLower(method), operation)
		follow(operation)
	}
	doc.Paths, doc.Components = paths, components
	return json.Marshal(doc)
}

func writeAtomically(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	temporary := fmt.Sprintf("%s.%d", path, os.Getpid())
	if err := os.WriteFile(temporary, data, 0o644); err != nil {
		return err
	}
	return os.Rename(temporary, path)
}
