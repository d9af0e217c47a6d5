package proxy

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// maxDepth is far beyond any real request, once tool inputs and schemas are skipped.
const maxDepth = 32

const noReach = "the provider may not reach the web, its own files or a sandbox for an agent"

// screen refuses a request that would have the provider reach the web or run
// code, which would be a way round the sandbox, and returns the model it names.
//
// It walks tokens instead of decoding into a struct, because the provider's
// parser may settle repeated keys and letter case differently from ours.
func screen(body []byte, rules *api) (model string, err error) {
	if !utf8.Valid(body) || !json.Valid(body) || bytes.TrimSpace(body)[0] != '{' {
		return "", errors.New("the body is not a JSON object")
	}
	s := screener{Decoder: json.NewDecoder(bytes.NewReader(body)), rules: rules}
	s.UseNumber()
	if err := s.value("", "", 0); err != nil {
		return "", err
	}
	return s.model, nil
}

type screener struct {
	*json.Decoder
	rules *api
	model string
}

// value checks what is under key, in an object that is itself under parent.
// The elements of an array count as being under the array's key.
func (s *screener) value(parent, key string, depth int) error {
	if depth > maxDepth {
		return errors.New("the body is nested too deeply")
	}
	token, err := s.Token()
	if err != nil {
		return err
	}
	switch token {
	case json.Delim('{'):
		return s.object(key, depth)
	case json.Delim('['):
		for s.More() {
			if err := s.value(parent, key, depth+1); err != nil {
				return err
			}
		}
		_, err = s.Token()
		return err
	}
	text, ok := token.(string)
	switch {
	case !ok:
	case key == "model" && depth == 1:
		s.model = text
	case key == "speed" && text != "standard", key == "service_tier" && !slices.Contains([]string{"auto", "default", "flex", "standard_only"}, text):
		return fmt.Errorf("%s %.40q is not allowed, because it has no known price", key, text)
	case key == "inference_geo":
		return errors.New("inference_geo is not allowed, because the account's settings say where a model runs")
	case key == "type" && !s.rules.allowsType(parent, fold(text)), key == "image_url" && !strings.HasPrefix(text, "data:"):
		return fmt.Errorf("%s %.60q is not allowed: %s", key, text, noReach)
	}
	return nil
}

func (s *screener) object(under string, depth int) error {
	seen := map[string]bool{}
	for s.More() {
		token, err := s.Token()
		if err != nil {
			return err
		}
		name, _ := token.(string)
		key := fold(name)
		if seen[key] {
			return fmt.Errorf("the key %.60q is repeated", name)
		}
		seen[key] = true

		switch {
		case slices.Contains(s.rules.data, key):
			// These are the agent's own data, in which any word may appear.
			err = s.Decode(new(json.RawMessage))
		case slices.Contains(s.rules.refused, key), key == "url" && (under == "source" || under == "image_url"):
			var raw json.RawMessage
			if err = s.Decode(&raw); err == nil && !slices.Contains([]string{"null", "[]", "false"}, string(raw)) {
				err = fmt.Errorf("%s is not allowed: %s", key, noReach)
			}
		default:
			err = s.value(under, key, depth+1)
		}
		if err != nil {
			return err
		}
	}
	_, err := s.Token()
	return err
}

func startsWithAny(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

// fold goes through upper case to catch letters such as ſ, which some parsers
// match with s.
func fold(s string) string { return strings.ToLower(strings.ToUpper(s)) }
