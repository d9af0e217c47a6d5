package codex

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

// schema is the part of JSON Schema that OpenAI's strict mode takes. Other
// keywords are left to the caller's validation.
type schema struct {
	Type        types             `json:"type"`
	Description string            `json:"description,omitempty"`
	Enum        []json.RawMessage `json:"enum,omitempty"`
	Minimum     json.Number       `json:"minimum,omitempty"`
	Maximum     json.Number       `json:"maximum,omitempty"`
	Items       *schema           `json:"items,omitempty"`
	Properties  properties        `json:"properties,omitzero"`
	Required    []string          `json:"required,omitzero"`
	Additional  json.RawMessage   `json:"additionalProperties,omitempty"`
}

func readSchema(raw json.RawMessage) (*schema, error) {
	var s schema
	if err := json.Unmarshal(raw, &s); err != nil {
		return nil, err
	}
	return &s, s.check()
}

func (s *schema) check() error {
	switch {
	case s == nil || len(s.Type) == 0:
		return errors.New("OpenAI needs a type for every value")
	case bytes.HasPrefix(s.Additional, []byte("{")):
		return errors.New("OpenAI takes no object whose keys are free")
	case slices.Contains(s.Type, "array"):
		return s.Items.check()
	}
	for _, p := range s.Properties {
		if err := p.schema.check(); err != nil {
			return fmt.Errorf("%s: %w", p.name, err)
		}
	}
	return nil
}

// strict is the schema as OpenAI wants it: each object is closed and requires
// all its fields, and those that were optional may be null.
func (s *schema) strict() string {
	text, _ := json.Marshal(s.closed(false)) // it was JSON a moment ago
	return string(text)
}

func (s schema) closed(optional bool) *schema {
	if optional && !slices.Contains(s.Type, "null") {
		s.Type = append(slices.Clone(s.Type), "null")
		if len(s.Enum) > 0 {
			s.Enum = append(slices.Clone(s.Enum), json.RawMessage("null"))
		}
	}
	if s.Items != nil {
		s.Items = s.Items.closed(false)
	}
	if slices.Contains(s.Type, "object") {
		open := s
		s.Properties, s.Required, s.Additional = properties{}, []string{}, json.RawMessage("false")
		for _, p := range open.Properties {
			s.Properties = append(s.Properties, property{p.name, p.schema.closed(!slices.Contains(open.Required, p.name))})
			s.Required = append(s.Required, p.name)
		}
	}
	return &s
}

// withoutNulls takes out of an answer the nulls that stand for optional fields left out.
func (s *schema) withoutNulls(value json.RawMessage) json.RawMessage {
	var list []json.RawMessage
	var object map[string]json.RawMessage
	switch {
	case s.Items != nil && json.Unmarshal(value, &list) == nil:
		for i := range list {
			list[i] = s.Items.withoutNulls(list[i])
		}
		value, _ = json.Marshal(list)
	case len(s.Properties) > 0 && json.Unmarshal(value, &object) == nil:
		for _, p := range s.Properties {
			if field, given := object[p.name]; string(field) == "null" && !slices.Contains(s.Required, p.name) {
				delete(object, p.name)
			} else if given {
				object[p.name] = p.schema.withoutNulls(field)
			}
		}
		value, _ = json.Marshal(object)
	}
	return value
}

// types is a list, for which one name may stand.
type types []string

func (t *types) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	return json.Unmarshal(data, (*[]string)(t))
}

func (t types) MarshalJSON() ([]byte, error) {
	if len(t) == 1 {
		return json.Marshal(t[0])
	}
	return json.Marshal([]string(t))
}

// properties keeps its order, since that is the order in which the model must write.
type properties []property

type property struct {
	name   string
	schema *schema
}

func (ps *properties) UnmarshalJSON(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	_, err := decoder.Token()
	for err == nil && decoder.More() {
		var p property
		var key json.Token
		if key, err = decoder.Token(); err == nil {
			p.name, _ = key.(string)
			err = decoder.Decode(&p.schema)
		}
		*ps = append(*ps, p)
	}
	return err
}

func (ps properties) MarshalJSON() ([]byte, error) {
	var fields [][]byte
	for _, p := range ps {
		value, err := json.Marshal(p.schema)
		if err != nil {
			return nil, err
		}
		fields = append(fields, fmt.Appendf(nil, "%s:%s", quote(p.name), value))
	}
	return fmt.Appendf(nil, "{%s}", bytes.Join(fields, []byte(","))), nil
}
