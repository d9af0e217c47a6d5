package config

import (
	"reflect"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"github.com/andon/andon/internal/text"
)

// decoder lays one document over a Config. It walks the syntax tree itself to
// keep each value's line, and its text as typed: `true` can be a command.
type decoder struct {
	*document
	set    map[string]place // where each key was last set, across all sources
	merges int
}

func (d *decoder) decode(node ast.Node, into reflect.Value, key Key, at place) error {
	node, err := d.resolve(node, at.key)
	if err != nil || node == nil {
		return err
	}
	d.set[at.key] = at
	switch into.Kind() {
	case reflect.Struct:
		return d.section(node, into, at)
	case reflect.Map:
		return d.table(node, into, at)
	case reflect.Slice:
		return d.list(node, into, key, at)
	}
	value, ok := scalar(node)
	if !ok {
		return at.errorf("takes a single value; put it on the same line, in quotes if it has brackets or a colon")
	}
	return setScalar(value, into, key, at)
}

func (d *decoder) section(node ast.Node, into reflect.Value, at place) error {
	keys := Keys(into.Type())
	if value, ok := scalar(node); ok && isLabelSet(into.Type()) {
		for _, key := range keys {
			if !switchLabel(value, into, key) {
				return at.errorf("%s is neither false nor a section; write false to turn these labels off, or indent any of %s under it", quote(value), names(keys))
			}
		}
		return nil
	}
	entries, err := d.entries(node, at, names(keys))
	if err != nil {
		return err
	}
	for _, e := range entries {
		i := slices.IndexFunc(keys, func(key Key) bool { return key.Name == e.name })
		if i < 0 {
			if at.key == "" && strings.HasPrefix(e.name, "x-") {
				continue // a home for anchors, as in a Compose file
			}
			return unknownKey(e, at.key, keys)
		}
		if value, ok := scalar(e.value); ok && isLabelSet(into.Type()) && switchLabel(value, into, keys[i]) {
			continue
		}
		if err := d.decode(e.value, into.Field(keys[i].Index), keys[i], e.at); err != nil {
			return err
		}
	}
	return nil
}

// switchLabel turns a label off, or back to its default, if value is a boolean.
func switchLabel(value string, labels reflect.Value, key Key) bool {
	on, ok := boolean(value)
	switch {
	case ok && !on:
		labels.Field(key.Index).SetZero()
	case ok && labels.Type() == reflect.TypeFor[Types]():
		labels.Field(key.Index).Set(reflect.ValueOf(Default().Labels.Type).Field(key.Index))
	case ok:
		labels.Field(key.Index).Set(reflect.ValueOf(Default().Labels.Size).Field(key.Index))
	}
	return ok
}

// table decodes a section whose keys are names of the user's choosing.
func (d *decoder) table(node ast.Node, into reflect.Value, at place) error {
	entries, err := d.entries(node, at, "your own choosing")
	if err != nil {
		return err
	}
	for _, e := range entries {
		if into.IsNil() {
			into.Set(reflect.MakeMap(into.Type()))
		}
		name, value := reflect.ValueOf(e.name).Convert(into.Type().Key()), reflect.New(into.Type().Elem()).Elem()
		if earlier := into.MapIndex(name); earlier.IsValid() {
			value.Set(earlier)
		}
		d.set[e.at.key] = e.at
		if err := d.decode(e.value, value, Key{Type: value.Type()}, e.at); err != nil {
			return err
		}
		into.SetMapIndex(name, value)
	}
	return nil
}

func (d *decoder) list(node ast.Node, into reflect.Value, key Key, at place) error {
	items, err := d.items(node, key, at)
	if err != nil {
		return err
	}
	into.SetZero()
	for _, item := range items {
		element := reflect.New(into.Type().Elem()).Elem()
		if err := setScalar(item.value, element, key, item.at); err != nil {
			return err
		}
		if key.Enum != nil && slices.ContainsFunc(items[:into.Len()], func(earlier listItem) bool { return strings.EqualFold(earlier.value, item.value) }) {
			return item.at.errorf("%s is listed twice; remove one", quote(item.value))
		}
		into.Set(reflect.Append(into, element))
	}
	return nil
}

type listItem struct {
	value string
	at    place
}

func (d *decoder) items(node ast.Node, key Key, at place) ([]listItem, error) {
	if value, ok := scalar(node); ok {
		return splitList(value, key, at)
	}
	sequence, ok := node.(*ast.SequenceNode)
	if !ok {
		return nil, at.errorf(`takes a list; write [a, b], or start each line under it with "- "`)
	}
	var items []listItem
	for _, written := range sequence.Values {
		resolved, err := d.resolve(written, at.key)
		if err != nil {
			return nil, err
		}
		if resolved == nil {
			continue // a dash whose value has been commented out
		}
		value, ok := scalar(resolved)
		if !ok {
			return nil, d.at(written, at.key).errorf(`each item must be a single value; put quotes around one that holds ": " or starts with a bracket`)
		}
		items = append(items, listItem{value, d.at(written, at.key)})
	}
	return items, nil
}

// splitList reads a list that was written as a single value.
func splitList(value string, key Key, at place) ([]listItem, error) {
	var parts []string
	switch key.Name {
	case "command":
		if strings.ContainsAny(value, " \t\n") {
			return nil, at.errorf("%s is not run by a shell; list the program and each argument, as in [python3, agent.py]", quote(value))
		}
		parts = []string{value}
	case "commands":
		parts = []string{value}
	default:
		// A comma inside braces belongs to a glob.
		parts = strings.FieldsFunc(value, func(r rune) bool { return r == '\n' || r == ',' && !strings.Contains(value, "{") })
	}
	var items []listItem
	for _, part := range parts {
		if part = strings.TrimSpace(part); part != "" {
			items = append(items, listItem{part, at})
		}
	}
	return items, nil
}

type entry struct {
	name  string
	value ast.Node
	at    place
}

// entries are the keys of a mapping, with those that it merges in by "<<".
func (d *decoder) entries(node ast.Node, at place, expected string) ([]entry, error) {
	mapping, ok := node.(*ast.MappingNode)
	if !ok {
		return nil, d.at(node, at.key).errorf(`expected "key: value" lines here, with a space after each colon and keys of %s`, expected)
	}
	var own, merged []entry
	lines := map[string]int{}
	for _, pair := range mapping.Values {
		if pair.Key.IsMergeKey() {
			more, err := d.merge(pair.Value, at, expected)
			if err != nil {
				return nil, err
			}
			merged = append(merged, more...)
			continue
		}
		keyNode, err := d.resolve(pair.Key, at.key)
		if err != nil {
			return nil, err
		}
		name, _ := scalar(keyNode)
		e := entry{name, pair.Value, d.at(pair.Key, strings.TrimPrefix(at.key+"."+name, "."))}
		if first, repeated := lines[name]; repeated {
			return nil, e.at.errorf("is already set on line %d; join the two, or remove one", first)
		}
		own, lines[name] = append(own, e), e.at.line
	}
	for _, e := range merged {
		if _, overridden := lines[e.name]; !overridden {
			own, lines[e.name] = append(own, e), e.at.line
		}
	}
	return own, nil
}

func (d *decoder) merge(node ast.Node, at place, expected string) ([]entry, error) {
	const maxMerges = 500
	if d.merges++; d.merges > maxMerges {
		return nil, d.at(node, at.key).errorf("<< merges a section into itself, or too many times; write the keys out")
	}
	node, err := d.resolve(node, at.key)
	if err != nil || node == nil {
		return nil, err
	}
	sequence, ok := node.(*ast.SequenceNode)
	if !ok {
		return d.entries(node, at, expected)
	}
	var all []entry
	for _, item := range sequence.Values {
		more, err := d.merge(item, at, expected)
		if err != nil {
			return nil, err
		}
		all = append(all, more...)
	}
	return all, nil
}

func keyNames(keys []Key) []string {
	list := make([]string, len(keys))
	for i, key := range keys {
		list[i] = key.Name
	}
	return list
}

func names(keys []Key) string { return strings.Join(keyNames(keys), ", ") }

// unknownKey suggests a respelling, then the same key in another section, then
// a near miss.
func unknownKey(e entry, section string, keys []Key) error {
	letters := strings.NewReplacer("_", "", "-", "", " ", "")
	same := func(a, b string) bool { return strings.EqualFold(letters.Replace(a), letters.Replace(b)) }
	for _, key := range keys {
		if same(key.Name, e.name) {
			return e.at.errorf("unknown key; did you mean %s?", key.Name)
		}
	}
	var below, elsewhere []string
	for _, path := range paths(reflect.TypeFor[Config]()) {
		if path == e.at.key {
			return e.at.errorf("keys are nested, not dotted; write %s", nested(e.name))
		}
		if same(path[strings.LastIndexByte(path, '.')+1:], e.name) {
			elsewhere = append(elsewhere, path)
			if strings.HasPrefix(path, section+".") {
				below = append(below, path)
			}
		}
	}
	if len(below) > 0 {
		elsewhere = below
	}
	nearest, misplaced := text.Nearest(e.name, keyNames(keys)), strings.Join(elsewhere[:min(len(elsewhere), 3)], " or ")
	switch {
	case nearest != "" && misplaced != "":
		return e.at.errorf("unknown key; did you mean %s, or in another section %s?", nearest, misplaced)
	case nearest != "":
		return e.at.errorf("unknown key; did you mean %s?", nearest)
	case misplaced != "":
		return e.at.errorf("unknown key here; move or indent it so that it is %s", misplaced)
	}
	return e.at.errorf("unknown key; remove it, or use one of %s", names(keys))
}

// nested spells a.b as a: {b: …}.
func nested(dotted string) string {
	return strings.ReplaceAll(dotted, ".", ": {") + ": …" + strings.Repeat("}", strings.Count(dotted, "."))
}
