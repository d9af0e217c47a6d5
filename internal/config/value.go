package config

import "github.com/goccy/go-yaml/ast"

// MaxYAML is the most bytes that ReadYAML takes.
const MaxYAML = maxSize

// Value is a part of a YAML file that is not Andon's own, such as a workflow.
// The zero Value is one that is absent or null.
type Value struct {
	doc  *document
	node ast.Node
}

// Field is one key of a mapping.
type Field struct {
	Name  string
	Value Value
}

// ReadYAML reads a file under the same limits, and with the same errors, as Parse.
func ReadYAML(source Source) (Value, error) {
	doc, err := readDocument(source)
	if err != nil {
		return Value{}, err
	}
	return doc.value(doc.root), nil
}

func (d *document) value(node ast.Node) Value {
	// A broken alias is no value.
	if node, _ = d.resolve(node, ""); node == nil {
		return Value{}
	}
	return Value{d, node}
}

// Text is a single value as it was typed, so that 3.10 stays 3.10; "" for any other.
func (v Value) Text() string {
	value, _ := scalar(v.node)
	return value
}

// Bool is the value of a boolean; ok is false for any other.
func (v Value) Bool() (on, ok bool) { return boolean(v.Text()) }

// Items are those of a list.
func (v Value) Items() []Value {
	var items []Value
	if list, ok := v.node.(*ast.SequenceNode); ok {
		for _, item := range list.Values {
			items = append(items, v.doc.value(item))
		}
	}
	return items
}

// Texts are the single values of a list, or the one that stands in its place.
func (v Value) Texts() []string {
	var texts []string
	for _, item := range append(v.Items(), v) {
		if text := item.Text(); text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}

// Fields are those of a mapping, in order. It is an error if the value is
// something else, or has a key twice.
func (v Value) Fields() ([]Field, error) {
	if v.node == nil {
		return nil, nil
	}
	entries, err := (&decoder{document: v.doc}).entries(v.node, v.doc.at(v.node, ""), "its own")
	var fields []Field
	for _, e := range entries {
		fields = append(fields, Field{e.name, v.doc.value(e.value)})
	}
	return fields, err
}

// Get is the value of a key of a mapping.
func (v Value) Get(name string) Value {
	fields, _ := v.Fields()
	for _, field := range fields {
		if field.Name == name {
			return field.Value
		}
	}
	return Value{}
}
