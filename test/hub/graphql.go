package hub

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/validator"
)

// object is a GraphQL object. A field's value is nil, a scalar, an *object, a
// []*object, or an error.
type object struct {
	kind  string
	field func(name string, a *args) any
}

// errUnserved is the value of a field that the simulator does not have yet.
var errUnserved = errors.New("is not simulated")

// fields is an object whose fields take no arguments.
func fields(kind string, values map[string]any) *object {
	return &object{kind, func(name string, _ *args) any {
		if value, ok := values[name]; ok {
			return value
		}
		return errUnserved
	}}
}

type graphQLReply struct {
	Data   map[string]any `json:"data,omitempty"`
	Errors []graphQLError `json:"errors,omitempty"`
}

type graphQLError struct {
	Type    string `json:"type,omitempty"`
	Path    []any  `json:"path,omitempty"`
	Message string `json:"message"`
}

// execution is one run of one operation.
type execution struct {
	hub       *Hub
	view      *view
	schema    *ast.Schema
	operation *ast.OperationDefinition
	variables map[string]any
	errors    []graphQLError
}

func (h *Hub) graphQLExchange(body []byte) exchange {
	x := &execution{hub: h, schema: h.schemas.graphQL}
	var points int
	err := x.prepare(body)
	if err == nil {
		points, err = x.price()
	}
	if err != nil {
		return exchange{Call{Kind: API, Name: "invalid GraphQL"}, func(w http.ResponseWriter, _ actor) {
			h.violate("GraphQL request: %v", err)
			writeJSON(w, http.StatusOK, graphQLReply{Errors: []graphQLError{{Message: err.Error()}}})
		}}
	}
	name := strings.TrimSpace(string(x.operation.Operation) + " " + x.operation.Name)
	call := Call{Kind: API, Name: name, Write: x.operation.Operation == ast.Mutation}
	return exchange{call, func(w http.ResponseWriter, a actor) {
		h.traffic.locked(func() { h.traffic.points += points })
		h.mu.Lock()
		defer h.mu.Unlock()
		v := &view{hub: h, actor: a, state: h.state}
		x.view = v
		root := &object{"Mutation", v.mutation}
		if call.Write {
			h.rememberPast()
		} else {
			v.state, root = h.readState(), &object{"Query", v.query}
		}
		data := x.selectFrom(root, x.operation.SelectionSet, nil)
		writeJSON(w, http.StatusOK, graphQLReply{data, x.errors})
	}}
}

func (x *execution) prepare(body []byte) error {
	var request struct {
		Query, OperationName string
		Variables            map[string]any
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	if err := decoder.Decode(&request); err != nil {
		return err
	}
	doc, errs := gqlparser.LoadQueryWithRules(x.schema, request.Query, nil)
	if len(errs) > 0 {
		return errs
	}
	if x.operation = doc.Operations.ForName(request.OperationName); x.operation == nil {
		return fmt.Errorf("no operation named %q", request.OperationName)
	}
	var err error
	x.variables, err = validator.VariableValues(x.schema, x.operation, request.Variables)
	return err
}

// collect lists the fields that apply to an object of a kind, or to any kind if
// it is empty, through fragments and directives.
func (x *execution) collect(kind string, set ast.SelectionSet) []*ast.Field {
	var found []*ast.Field
	for _, selection := range set {
		switch s := selection.(type) {
		case *ast.Field:
			if x.included(s.Directives) {
				found = append(found, s)
			}
		case *ast.InlineFragment:
			if x.included(s.Directives) && x.is(kind, s.TypeCondition) {
				found = append(found, x.collect(kind, s.SelectionSet)...)
			}
		case *ast.FragmentSpread:
			if x.included(s.Directives) && x.is(kind, s.Definition.TypeCondition) {
				found = append(found, x.collect(kind, s.Definition.SelectionSet)...)
			}
		}
	}
	return found
}

func (x *execution) included(directives ast.DirectiveList) bool {
	return !slices.ContainsFunc(directives, func(d *ast.Directive) bool {
		condition := d.ArgumentMap(x.variables)["if"] == true
		return d.Name == "include" && !condition || d.Name == "skip" && condition
	})
}

func (x *execution) is(kind, wanted string) bool {
	return kind == "" || wanted == "" || kind == wanted ||
		slices.ContainsFunc(x.schema.PossibleTypes[wanted], func(d *ast.Definition) bool { return d.Name == kind })
}

// selectFrom resolves fields in order, which makes mutations serial. It returns
// nil if a field that cannot be null has failed.
func (x *execution) selectFrom(o *object, set ast.SelectionSet, path []any) map[string]any {
	all := x.collect(o.kind, set)
	out := make(map[string]any, len(all))
	for i, field := range all {
		if _, done := out[field.Alias]; done {
			continue
		}
		if field.Name == "__typename" {
			out[field.Alias] = o.kind
			continue
		}
		selections := slices.Clip(field.SelectionSet)
		for _, later := range all[i+1:] {
			if later.Alias == field.Alias {
				selections = append(selections, later.SelectionSet...)
			}
		}
		kind := x.schema.Types[o.kind].Fields.ForName(field.Name).Type
		value := x.complete(kind, x.resolve(o, field), selections, append(slices.Clip(path), field.Alias))
		if value == nil && kind.NonNull {
			return nil
		}
		out[field.Alias] = value
	}
	return out
}

func (x *execution) resolve(o *object, field *ast.Field) any {
	a := &args{values: field.ArgumentMap(x.variables)}
	var value any
	if resolve := x.hub.served.fields[o.kind+"."+field.Name]; resolve != nil {
		value = resolve(x.view, o, a)
	} else {
		value = o.field(field.Name, a)
	}
	if err, failed := value.(error); failed {
		if _, refused := errors.AsType[*Refusal](err); !refused {
			x.hub.violate("GraphQL: %s.%s %v", o.kind, field.Name, err)
		}
		return value
	}
	// An argument that was ignored would give an answer that GitHub does not.
	for _, given := range field.Arguments {
		if name := a.unread(given.Name); name != "" {
			x.hub.violate("GraphQL: %s.%s(%s) %v", o.kind, field.Name, name, errUnserved)
		}
	}
	return value
}

var errorTypes = map[int]string{http.StatusForbidden: "FORBIDDEN", http.StatusNotFound: "NOT_FOUND"}

// complete turns a field's value into JSON, and checks it against its type.
func (x *execution) complete(kind *ast.Type, value any, set ast.SelectionSet, path []any) any {
	if o, ok := value.(*object); ok && o == nil {
		value = nil
	}
	switch v := value.(type) {
	case nil:
		if !kind.NonNull {
			return nil
		}
	case error:
		failure := graphQLError{Type: "UNPROCESSABLE", Path: path, Message: v.Error()}
		if refusal, ok := errors.AsType[*Refusal](v); ok && errorTypes[refusal.Status] != "" {
			failure.Type = errorTypes[refusal.Status]
		}
		x.errors = append(x.errors, failure)
		return nil
	case []*object:
		if kind.Elem != nil {
			return x.completeList(kind.Elem, v, set, path)
		}
	case *object:
		if v.kind == "" {
			return x.complete(kind, v.field("", nil), set, path)
		}
		if kind.Elem == nil && x.is(v.kind, kind.NamedType) {
			if out := x.selectFrom(v, set, path); out != nil {
				return out
			}
			return nil
		}
	default:
		if kind.Elem == nil && fits(x.schema.Types[kind.NamedType], v) {
			return v
		}
	}
	x.hub.violate("GraphQL reply: %v is %#v, which is no %s", path, value, kind)
	return nil
}

// failed stands in a list for an object that the token may not see.
func failed(err error) *object { return &object{field: func(string, *args) any { return err }} }

func (x *execution) completeList(kind *ast.Type, list []*object, set ast.SelectionSet, path []any) any {
	out := make([]any, len(list))
	for i, element := range list {
		if out[i] = x.complete(kind, element, set, append(slices.Clip(path), i)); out[i] == nil && kind.NonNull {
			return nil
		}
	}
	return out
}

func fits(kind *ast.Definition, value any) bool {
	switch v := value.(type) {
	case bool:
		return kind.Name == "Boolean"
	case int:
		return kind.Name == "Int" && v <= math.MaxInt32
	case time.Time:
		return kind.Name == "DateTime" && !v.IsZero()
	case string:
		if kind.Kind == ast.Enum {
			return kind.EnumValues.ForName(v) != nil
		}
		return kind.Kind == ast.Scalar && !slices.Contains([]string{"Boolean", "Int", "Float", "DateTime"}, kind.Name)
	}
	return false
}
