package main

import (
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/andon/andon/internal/config"
)

func schemaFile() (string, error) {
	root, err := schemaOf(config.Key{}, reflect.ValueOf(config.Default()))
	if err != nil {
		return "", err
	}
	root.Schema, root.Title = "https://json-schema.org/draft/2020-12/schema", config.Path
	root.PatternProperties = map[string]*jsonschema.Schema{"^x-": {Description: "Ignored, so that it can hold anchors."}}
	data, err := json.MarshalIndent(root, "", "  ")
	return string(data) + "\n", err
}

func jsonType(t reflect.Type) string {
	return map[reflect.Kind]string{
		reflect.String: "string", reflect.Bool: "boolean", reflect.Int: "integer", reflect.Float64: "number",
		reflect.Slice: "array", reflect.Struct: "object", reflect.Map: "object",
	}[t.Kind()]
}

// schemaOf describes a key whose default is value.
func schemaOf(key config.Key, value reflect.Value) (s *jsonschema.Schema, err error) {
	s = &jsonschema.Schema{Description: key.Doc, Type: jsonType(value.Type())}
	switch {
	case key.IsDuration():
		s.Type, s.Pattern = "string", `^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$`
		if !value.IsZero() {
			s.Default, err = json.Marshal(duration(value))
		}
		return s, err
	case s.Type == "":
		return nil, fmt.Errorf("%s: the schema has no type for %s", key.Name, value.Type())
	case value.Kind() == reflect.Struct:
		return s, addKeys(s, key, value)
	case value.Kind() == reflect.Map:
		s.AdditionalProperties, err = schemaOf(config.Key{}, reflect.Zero(value.Type().Elem()))
	case value.Kind() == reflect.Slice:
		s.UniqueItems = key.Enum != nil
		s.Items, err = schemaOf(config.Key{Name: key.Name, Enum: key.Enum, Range: key.Range}, reflect.Zero(value.Type().Elem()))
	case value.CanInt() || value.CanFloat():
		addRange(s, key.Range)
	default:
		for _, allowed := range key.Enum {
			s.Enum = append(s.Enum, allowed)
		}
	}
	if err == nil && !value.IsZero() {
		s.Default, err = json.Marshal(value.Interface())
	}
	return s, err
}

func addKeys(s *jsonschema.Schema, key config.Key, section reflect.Value) error {
	s.Type, s.Types = "", []string{"object", "null"}
	if key.IsSwitch() {
		s.Types = append(s.Types, "boolean")
	}
	s.Properties, s.AdditionalProperties = map[string]*jsonschema.Schema{}, &jsonschema.Schema{Not: &jsonschema.Schema{}}
	for _, inner := range config.Keys(section.Type()) {
		property, err := schemaOf(inner, section.Field(inner.Index))
		if err != nil {
			return err
		}
		if key.IsSwitch() {
			property.Type, property.Types = "", []string{"string", "boolean"}
		}
		s.Properties[inner.Name], s.PropertyOrder = property, append(s.PropertyOrder, inner.Name)
	}
	return nil
}

func addRange(s *jsonschema.Schema, allowed config.Range) {
	if allowed.Positive {
		s.ExclusiveMinimum = new(0.0)
	} else {
		s.Minimum = &allowed.Min
	}
	if allowed.Max > 0 {
		s.Maximum = &allowed.Max
	}
}
