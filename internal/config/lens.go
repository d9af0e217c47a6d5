package config

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// Lens is what one reviewer may have in place of the review stage's.
type Lens struct {
	Model  string `yaml:"model" doc:"In place of the review stage's model."`
	Effort string `yaml:"effort" enum:"low,medium,high,xhigh,max" doc:"In place of the review stage's effort."`
}

func (l Lens) or(fallback Lens) Lens {
	return Lens{Model: cmp.Or(l.Model, fallback.Model), Effort: cmp.Or(l.Effort, fallback.Effort)}
}

// Grants reports whether l has all that was asked for.
func (l Lens) Grants(asked Lens) bool { return asked.or(l) == l }

func (a Agent) lens() Lens { return Lens{Model: a.Model, Effort: a.Effort} }

// LensFor is the model and effort of a lens whose file asks for own.
func (c Config) LensFor(name string, own Lens) Lens {
	return c.Review.PerLens[name].or(c.Pinned).or(own).or(c.AgentFor(StageReview).lens())
}

// Efforts lists the values of effort.
func Efforts() []string { return enumOf[Lens]("effort") }

func enumOf[Section Lens | Review](name string) []string {
	keys := Keys(reflect.TypeFor[Section]())
	return keys[slices.Index(keyNames(keys), name)].Enum
}

func (r Review) validate(set map[string]place) error {
	if len(r.Lenses) == 0 {
		return set["review.lenses"].errorf("is empty; list at least one lens, or remove the key to have them all")
	}
	for _, name := range slices.Sorted(maps.Keys(r.PerLens)) {
		if builtIn := enumOf[Review]("lenses"); !slices.Contains(builtIn, name) {
			return set["review.per_lens."+name].errorf("is not a built-in lens; use one of %s, or set model and effort in the front matter of your own", strings.Join(builtIn, ", "))
		}
	}
	return nil
}
