package config

import (
	"reflect"
	"slices"
	"strings"
	"time"
)

// Key describes one field of Config or of a struct inside it.
type Key struct {
	Name  string
	Doc   string
	Enum  []string // the values allowed, of a string or of each in a list
	Range Range    // of a number, or of each in a list
	Type  reflect.Type
	Index int // of the field in its struct
}

// Range is the numbers that a key takes. None is ever negative.
type Range struct {
	Min      float64
	Max      float64 // 0 if there is none
	Positive bool    // zero is refused, but any fraction above it is not
}

// Keys lists the keys of a section, in the order of its struct.
func Keys(section reflect.Type) []Key {
	var keys []Key
	for i := range section.NumField() {
		field := section.Field(i)
		name, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		if name == "" || name == "-" {
			continue
		}
		key := Key{Name: name, Doc: field.Tag.Get("doc"), Range: rangeOf(name), Type: field.Type, Index: i}
		if enum := field.Tag.Get("enum"); enum != "" {
			key.Enum = strings.Split(enum, ",")
		}
		keys = append(keys, key)
	}
	return keys
}

// rangeOf goes by name, so that a key has the same range in every section.
func rangeOf(name string) Range {
	switch name {
	case "attempts", "max_turns", "open_prs":
		return Range{Min: 1}
	case "confidence":
		return Range{Max: 100}
	case "ports":
		return Range{Min: 1, Max: 65535}
	}
	return Range{Positive: strings.HasSuffix(name, "_usd")}
}

// IsDuration reports whether the key's value is a length of time.
func (k Key) IsDuration() bool { return k.Type == reflect.TypeFor[time.Duration]() }

// IsSwitch reports whether false turns off every label in the key's section.
func (k Key) IsSwitch() bool { return isLabelSet(k.Type) }

func isLabelSet(t reflect.Type) bool {
	return t == reflect.TypeFor[Types]() || t == reflect.TypeFor[Sizes]()
}

// paths is the dotted name of every key under a section, shallowest first.
func paths(section reflect.Type) []string {
	var all []string
	for _, key := range Keys(section) {
		all = append(all, key.Name)
		if key.Type.Kind() == reflect.Struct {
			for _, path := range paths(key.Type) {
				all = append(all, key.Name+"."+path)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b string) int { return strings.Count(a, ".") - strings.Count(b, ".") })
	return all
}
