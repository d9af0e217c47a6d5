package config

import (
	"fmt"
	"reflect"
	"strconv"

	"github.com/andon/andon/internal/text"
)

// maxSize is far more than any real configuration needs.
const maxSize = 64 << 10

// Source is one configuration file. Name is what errors call it.
type Source struct {
	Name string
	Data []byte
}

// Error is a fault in a configuration, for its author to mend. Parse returns
// every error as an *Error.
type Error struct {
	File    string
	Line    int    // 0 if the fault is with the whole file
	Key     string // dotted, such as verify.attempts; "" if it is with no one key
	Problem string // what is wrong, and the remedy
}

func (e *Error) Error() string {
	where := e.File
	if e.Line > 0 {
		where += ":" + strconv.Itoa(e.Line)
	}
	if e.Key != "" {
		where += ": " + e.Key
	}
	return where + ": " + e.Problem
}

// place is where a key was set.
type place struct {
	file string
	line int
	key  string
}

func (p place) errorf(format string, args ...any) error {
	return &Error{File: p.file, Line: p.line, Key: text.Line(p.key, 120), Problem: fmt.Sprintf(format, args...)}
}

// quote is a user's value as an error shows it.
func quote(value string) string {
	const longest = 60
	if runes := []rune(value); len(runes) > longest {
		value = string(runes[:longest]) + "…"
	}
	return strconv.Quote(value)
}

// Parse is Default with each source laid over it in turn, key by key. A list
// is replaced whole, and a key with nothing after it changes nothing.
func Parse(sources ...Source) (Config, error) {
	c, set := Default(), map[string]place{}
	for _, source := range sources {
		doc, err := readDocument(source)
		if err != nil {
			return Config{}, err
		}
		d := decoder{document: doc, set: set}
		if err := d.decode(doc.root, reflect.ValueOf(&c).Elem(), Key{}, place{file: source.Name}); err != nil {
			return Config{}, err
		}
	}
	if err := c.validate(set); err != nil {
		return Config{}, err
	}
	return c, nil
}

// Early is what a workflow alone says of the configuration. An override may be
// incomplete on its own, so its faults are left until it is laid over the file.
func Early(wake Source, overrides ...Source) (Config, error) {
	if cfg, err := Parse(append([]Source{wake}, overrides...)...); err == nil {
		return cfg, nil
	}
	return Parse(wake)
}
