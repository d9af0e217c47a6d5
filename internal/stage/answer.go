package stage

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/lessons"
	"github.com/andon/andon/internal/secret"
)

// maxAnswer bounds what one call can add to the ledger.
const maxAnswer = 256 << 10

// document is the answer of the spec and plan stages. Its text goes into a
// commit, so the ledger keeps only the rest.
type document struct {
	item.Authored
	Markdown  string   `json:"markdown" jsonschema:"The whole document."`
	Questions []string `json:"questions,omitempty" jsonschema:"Those of its open questions that a maintainer must answer before work goes on. Leave out choices that you have made and that are safe to keep."`
}

type answer interface {
	item.Triage | item.Authored | item.Review | document | lessons.Answer
}

// schemaOf is the JSON Schema of a stage's answer.
func schemaOf(stage config.Stage) (*jsonschema.Schema, error) {
	enum := func(values ...string) *jsonschema.Schema {
		schema := &jsonschema.Schema{Type: "string"}
		for _, value := range values {
			schema.Enum = append(schema.Enum, value)
		}
		return schema
	}
	options := &jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[item.Verdict]():  enum("ready", "needs_info", "no_change", "duplicate", "spam"),
		reflect.TypeFor[item.Route]():    enum("quick", "medium", "large"),
		reflect.TypeFor[item.Kind]():     enum("feature", "bug", "improvement", "chore"),
		reflect.TypeFor[item.Size]():     enum("xs", "s", "m", "l", "xl"),
		reflect.TypeFor[item.Grade]():    enum("met", "partial", "missed", "drifted"),
		reflect.TypeFor[item.Severity](): enum("critical", "major", "minor"),
	}}
	schema, err := jsonschema.ForType(map[config.Stage]reflect.Type{
		config.StageTriage:    reflect.TypeFor[item.Triage](),
		config.StageSpec:      reflect.TypeFor[document](),
		config.StagePlan:      reflect.TypeFor[document](),
		config.StageImplement: reflect.TypeFor[item.Authored](),
		config.StageLearn:     reflect.TypeFor[lessons.Answer](),
		config.StageReview:    reflect.TypeFor[item.Review](),
	}[stage], options)
	if err != nil {
		return nil, err
	}
	allowExtras(schema)
	if findings := schema.Properties["findings"]; findings != nil {
		delete(findings.Items.Properties, "in_diff")
		findings.Items.PropertyOrder = slices.DeleteFunc(findings.Items.PropertyOrder, func(name string) bool { return name == "in_diff" })
		confidence := findings.Items.Properties["confidence"]
		confidence.Minimum, confidence.Maximum = new(0.0), new(100.0)
	}
	return schema, nil
}

// allowExtras lets an answer say more than was asked. The rest is dropped.
func allowExtras(schema *jsonschema.Schema) {
	if schema == nil {
		return
	}
	schema.AdditionalProperties = nil
	allowExtras(schema.Items)
	for _, property := range schema.Properties {
		allowExtras(property)
	}
}

// decode validates an answer against its schema and redacts every string in it.
func decode[T answer](raw json.RawMessage, schema *jsonschema.Schema, scanner *secret.Scanner) (*T, error) {
	if len(raw) > maxAnswer {
		return nil, fmt.Errorf("the answer is over %d KB", maxAnswer>>10)
	}
	var value any
	if err := json.Unmarshal(raw, &value); err != nil {
		return nil, fmt.Errorf("the answer is not JSON: %w", err)
	}
	value = clean(value, schema, scanner)
	resolved, err := schema.Resolve(nil)
	if err != nil {
		return nil, err
	}
	if err := resolved.Validate(value); err != nil {
		return nil, fmt.Errorf("the answer does not fit the schema: %s", strings.TrimPrefix(err.Error(), "validating root: "))
	}
	cleaned, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	var decoded T
	return &decoded, json.Unmarshal(cleaned, &decoded)
}

// clean drops what the schema does not know, and optional fields left blank.
// Go matches keys in any letter case, so an unknown one could replace a known.
func clean(value any, schema *jsonschema.Schema, scanner *secret.Scanner) any {
	switch value := value.(type) {
	case string:
		return scanner.Redact(strings.TrimSpace(value))
	case []any:
		for i := range value {
			if schema.Items != nil {
				value[i] = clean(value[i], schema.Items, scanner)
			}
		}
	case map[string]any:
		for key, field := range value {
			if known := schema.Properties[key]; known == nil || (field == nil || field == "") && !slices.Contains(schema.Required, key) {
				delete(value, key)
			} else if code, ok := field.(string); ok && key == "suggestion" {
				value[key] = scanner.Redact(strings.TrimRight(code, "\n"))
			} else {
				value[key] = clean(field, known, scanner)
			}
		}
	}
	return value
}

func checkTriage(t *item.Triage) error {
	switch {
	case t.Verdict == item.Ready && t.Route == "":
		return errors.New("the verdict is ready but there is no route")
	case t.Verdict == item.NeedsInfo && strings.Join(t.Questions, "") == "":
		return errors.New("the verdict is needs_info but there are no questions")
	}
	return nil
}
