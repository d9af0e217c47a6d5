package hub

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"
)

const (
	maxPage  = 100
	maxNodes = 500_000
)

// price holds an operation to GitHub's limits on pages and nodes, and gives its
// cost in points. Like GitHub, it assumes that every page will be full.
func (x *execution) price() (int, error) {
	var nodes, requests int
	var walk func(set ast.SelectionSet, parents int) error
	walk = func(set ast.SelectionSet, parents int) error {
		for _, field := range x.collect("", set) {
			count := parents
			if strings.HasSuffix(field.Definition.Type.Name(), "Connection") {
				a := &args{values: field.ArgumentMap(x.variables)}
				size := cmp.Or(a.int("first"), a.int("last"))
				lists := slices.ContainsFunc(x.collect("", field.SelectionSet), func(f *ast.Field) bool {
					return f.Name == "nodes" || f.Name == "edges"
				})
				if size > maxPage || size < 0 || size == 0 && lists {
					return fmt.Errorf("the `%s` connection needs a `first` or `last` value from 1 to %d", field.Name, maxPage)
				}
				count *= size
				nodes, requests = nodes+count, requests+parents
			}
			if err := walk(field.SelectionSet, count); err != nil {
				return err
			}
		}
		return nil
	}
	if err := walk(x.operation.SelectionSet, 1); err != nil {
		return 0, err
	}
	if nodes > maxNodes {
		return 0, fmt.Errorf("the query requests up to %d possible nodes, which exceeds the limit of %d", nodes, maxNodes)
	}
	return max(1, (requests+50)/100), nil
}

func cursor(index int) string {
	return base64.StdEncoding.EncodeToString([]byte("cursor:" + strconv.Itoa(index)))
}

func position(cursor string) (int, error) {
	text, _ := base64.StdEncoding.DecodeString(cursor)
	index, err := strconv.Atoi(strings.TrimPrefix(string(text), "cursor:"))
	if err != nil || index < 0 {
		return 0, fmt.Errorf("was given %q, which is not a cursor", cursor)
	}
	return index, nil
}

// connection is the page of all that the arguments ask for. Its type is
// kind+"Connection".
func connection[T any](kind string, a *args, all []T, wrap func(T) *object) any {
	start, end := 0, len(all)
	if after := a.string("after"); after != "" {
		index, err := position(after)
		if err != nil {
			return err
		}
		start = min(index+1, end)
	}
	if before := a.string("before"); before != "" {
		index, err := position(before)
		if err != nil {
			return err
		}
		end = max(start, min(index, end))
	}
	if first := a.int("first"); first > 0 {
		end = min(end, start+first)
	}
	if last := a.int("last"); last > 0 {
		start = max(start, end-last)
	}
	return &object{kind + "Connection", func(name string, _ *args) any {
		switch name {
		case "totalCount":
			return len(all)
		case "pageInfo":
			info := map[string]any{"hasPreviousPage": start > 0, "hasNextPage": end < len(all), "startCursor": nil, "endCursor": nil}
			if start < end {
				info["startCursor"], info["endCursor"] = cursor(start), cursor(end-1)
			}
			return fields("PageInfo", info)
		case "nodes", "edges":
			page := make([]*object, end-start)
			for i := range page {
				if page[i] = wrap(all[start+i]); name == "edges" {
					page[i] = fields(kind+"Edge", map[string]any{"node": page[i], "cursor": cursor(start + i)})
				}
			}
			return page
		}
		return errUnserved
	}}
}

// ordered applies orderBy to a list that is oldest first.
func ordered[T any](a *args, list []T) []T { return orderedBy("CREATED_AT", a, list) }

// orderedBy applies orderBy to a list that ascends by field.
func orderedBy[T any](field string, a *args, list []T) []T {
	order := a.object("orderBy")
	if order.values["field"] != field {
		return list // any other field stays unread, and is reported
	}
	order.get("field")
	if order.string("direction") == "DESC" {
		list = slices.Clone(list)
		slices.Reverse(list)
	}
	return list
}

// args are the arguments of a field, or an input object. They remember which
// of them have been read.
type args struct {
	values map[string]any
	read   []string
	nested map[string]*args
}

func (a *args) get(name string) any {
	a.read = append(a.read, name)
	return a.values[name]
}

func (a *args) string(name string) string {
	s, _ := a.get(name).(string)
	return s
}

func (a *args) stringOr(name, fallback string) string {
	if s, ok := a.get(name).(string); ok {
		return s
	}
	return fallback
}

func (a *args) int(name string) int {
	n, _ := strconv.Atoi(fmt.Sprint(a.get(name)))
	return n
}

// strings reads a list, for which GraphQL lets a single value stand.
func (a *args) strings(name string) []string {
	var all []string
	switch value := a.get(name).(type) {
	case string:
		all = append(all, value)
	case []string:
		all = value
	case []any:
		for _, element := range value {
			all = append(all, fmt.Sprint(element))
		}
	}
	return all
}

func (a *args) object(name string) *args {
	values, _ := a.get(name).(map[string]any)
	if a.nested == nil {
		a.nested = map[string]*args{}
	}
	a.nested[name] = &args{values: values}
	return a.nested[name]
}

// unread names the argument, or a part of it, that was given and never read.
func (a *args) unread(name string) string {
	if a.values[name] != nil && !slices.Contains(a.read, name) {
		return name
	}
	if inner := a.nested[name]; inner != nil {
		for key := range inner.values {
			if part := inner.unread(key); part != "" {
				return name + "." + part
			}
		}
	}
	return ""
}
