package config

import (
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/andon/andon/internal/text"
)

// setScalar reads one value as the type of its key, whatever YAML took it for.
func setScalar(value string, into reflect.Value, key Key, at place) error {
	if strings.IndexAny(value, "“”‘’„") == 0 {
		return at.errorf("%s is in curly quotes, which YAML keeps as part of the value; use straight ones", quote(value))
	}
	switch trimmed := strings.TrimSpace(value); {
	case key.IsDuration():
		return setDuration(trimmed, into, at)
	case into.CanInt() || into.CanFloat():
		return setNumber(trimmed, into, key.Range, at)
	case into.Kind() == reflect.Bool:
		on, ok := boolean(trimmed)
		if !ok {
			return at.errorf("%s is not a boolean; write true or false", quote(value))
		}
		into.SetBool(on)
	case key.Enum != nil:
		return setEnum(trimmed, into, key.Enum, at)
	case key.Name == "command":
		into.SetString(value) // an argument is passed exactly
	default:
		if problem := checkString(at.key, trimmed); problem != "" {
			return at.errorf("%s %s", quote(value), problem)
		}
		into.SetString(trimmed)
	}
	return nil
}

func boolean(value string) (on, ok bool) {
	switch strings.ToLower(value) {
	case "true", "yes", "on":
		return true, true
	case "false", "no", "off":
		return false, true
	}
	return false, false
}

func setEnum(value string, into reflect.Value, enum []string, at place) error {
	for _, allowed := range enum {
		if strings.EqualFold(allowed, value) {
			into.SetString(allowed)
			return nil
		}
	}
	valid := strings.Join(enum, ", ")
	if nearest := text.Nearest(value, enum); nearest != "" {
		return at.errorf("%s is not one of %s; did you mean %s?", quote(value), valid, nearest)
	}
	return at.errorf("%s is not allowed; use one of %s", quote(value), valid)
}

func setDuration(value string, into reflect.Value, at place) error {
	duration, err := time.ParseDuration(strings.ToLower(strings.Join(strings.Fields(value), "")))
	if err != nil {
		return at.errorf("%s is not a duration; write a number with the unit s, m or h, such as 90s, 15m or 1h30m", quote(value))
	}
	if duration < time.Second {
		return at.errorf("%s is too short; use 1s or more", quote(value))
	}
	into.SetInt(int64(duration))
	return nil
}

func setNumber(value string, into reflect.Value, allowed Range, at place) error {
	n, err := strconv.ParseFloat(value, 64)
	switch {
	case err != nil || math.IsNaN(n) || math.IsInf(n, 0):
		return at.errorf("%s is not a number; write digits alone, with no unit or separator but a decimal point", quote(value))
	case into.CanInt() && n != math.Trunc(n):
		return at.errorf("%s is not a whole number; use one that is %s", quote(value), allowed)
	case n < allowed.Min || allowed.Positive && n == 0 || allowed.Max > 0 && n > allowed.Max:
		return at.errorf("%s is out of range; use a number that is %s", quote(value), allowed)
	case n > math.MaxInt32:
		return at.errorf("%s is too large; use at most %d", quote(value), math.MaxInt32)
	case into.CanInt():
		into.SetInt(int64(n))
	default:
		into.SetFloat(n)
	}
	return nil
}

func (r Range) String() string {
	switch {
	case r.Max > 0:
		return fmt.Sprintf("from %g to %g", r.Min, r.Max)
	case r.Positive:
		return "above 0"
	}
	return fmt.Sprintf("%g or more", r.Min)
}
