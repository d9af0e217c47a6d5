package github

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	rest "github.com/google/go-github/v93/github"
)

// operation builds a GraphQL operation. Values travel as variables, so no text
// from outside is ever part of the document.
type operation struct {
	heading      string
	declarations []string
	variables    map[string]any
	fields       []string
	fragments    string
	// features are the previews that the operation needs, if any.
	features string
}

func newOperation(heading string) *operation {
	return &operation{heading: heading, variables: map[string]any{}}
}

// variable declares a variable of a GraphQL type, and returns its name.
func (o *operation) variable(kind string, value any) string {
	name := fmt.Sprint("v", len(o.variables))
	o.variables[name] = value
	o.declarations = append(o.declarations, "$"+name+": "+kind)
	return "$" + name
}

func (o *operation) id(id string) string     { return o.variable("ID!", id) }
func (o *operation) text(text string) string { return o.variable("String!", text) }

// add selects a top-level field.
func (o *operation) add(format string, args ...any) *operation {
	o.fields = append(o.fields, fmt.Sprintf(format, args...))
	return o
}

// inRepository selects fields of the repository, under an alias.
func (f *Forge) inRepository(o *operation, alias string, fields ...string) *operation {
	return o.add("%s: repository(owner: %s, name: %s) { %s }", alias, o.text(f.opts.Owner), o.text(f.opts.Repo), strings.Join(fields, "\n"))
}

func (o *operation) document() string {
	return fmt.Sprintf("%s(%s) {\n%s\n}\n%s", o.heading, strings.Join(o.declarations, ", "), strings.Join(o.fields, "\n"), o.fragments)
}

// post is the request for an operation. It decodes into data whatever part
// succeeded, and gives the rest as problems.
func (f *Forge) post(ctx context.Context, o *operation, data any) request {
	return func() (*rest.Response, error) {
		body := struct {
			Query     string         `json:"query"`
			Variables map[string]any `json:"variables"`
		}{o.document(), o.variables}
		request, err := f.client.NewRequest(ctx, http.MethodPost, f.opts.GraphQLURL, body)
		if err != nil {
			return nil, err
		}
		if o.features != "" {
			request.Header.Set("GraphQL-Features", o.features)
		}
		var reply struct {
			Data   json.RawMessage
			Errors problems
		}
		response, err := f.client.Do(request, &reply)
		switch {
		case err != nil:
			return response, err
		case reply.Errors.transient() || reply.Errors.limited():
			return response, reply.Errors
		case len(reply.Data) > 0 && string(reply.Data) != "null":
			err = json.Unmarshal(reply.Data, data)
		case len(reply.Errors) == 0:
			err = errors.New("GitHub's answer was empty")
		}
		if err == nil && len(reply.Errors) > 0 {
			err = reply.Errors
		}
		return response, err
	}
}

func (f *Forge) query(ctx context.Context, o *operation, data any) error {
	return f.read(ctx, f.post(ctx, o, data))
}

// problem is one entry in a GraphQL reply's errors.
type problem struct {
	Type    string
	Message string
	Path    []json.RawMessage // names and list indexes
}

// step is one part of the path, or "" beyond its end.
func (p problem) step(i int) string {
	if i < 0 || i >= len(p.Path) {
		return ""
	}
	return strings.Trim(string(p.Path[i]), `"`)
}

// permission is what the innermost field of the path needs, or else fallback.
func (p problem) permission(fallback string) string {
	for i := range slices.Backward(p.Path) {
		switch strings.TrimRight(p.step(i), "0123456789") {
		case "pullLabel":
			return writesPulls
		case "workflowRun":
			return readsActions
		case "checkSuite", "checkSuites":
			return readsChecks
		case "contexts", "statusCheckRollup":
			return "checks: read and statuses: read"
		case "commit", "commits", "defaultBranchRef", "refs":
			return "contents: read"
		case "pulls", "pullRequests", "associatedPullRequests", "closers":
			return readsPulls
		case "draft", "resolve":
			return writesPullState
		}
	}
	return fallback
}

type problems []problem

func (all problems) Error() string { return "GitHub answered: " + all[0].Message }

// limited means that the whole operation was turned away.
func (all problems) limited() bool {
	return slices.ContainsFunc(all, func(p problem) bool { return strings.HasPrefix(p.Type, "RATE_LIMIT") })
}

func (all problems) transient() bool {
	return slices.ContainsFunc(all, func(p problem) bool {
		return p.Type == "INTERNAL" || p.Type == "SERVICE_UNAVAILABLE" || p.Type == "RESOURCE_LIMITS_EXCEEDED" ||
			strings.HasPrefix(p.Message, "Something went wrong") || strings.Contains(p.Message, "submitted too quickly")
	})
}

// ignoring is err without the problems that the caller expects or deals with.
func ignoring(err error, expected func(problem) bool) error {
	all, ok := errors.AsType[problems](err)
	if !ok || all.transient() {
		return err
	}
	if all = slices.DeleteFunc(slices.Clone(all), expected); len(all) > 0 {
		return all
	}
	return nil
}

const pageInfo = `pageInfo { hasNextPage endCursor }`

// page is a connection. A node that has been deleted decodes as T's zero value.
type page[T any] struct {
	Nodes    []T
	PageInfo struct {
		HasNextPage bool
		EndCursor   string
	}
	TotalCount int
}

// list is a connection of a type: its field, with %s for the paging arguments,
// and what to select from its nodes.
type list struct{ on, field, nodes string }

func (l list) page(arguments string) string {
	return fmt.Sprintf(l.field, arguments) + " { " + pageInfo + " nodes { " + l.nodes + " } }"
}

func (l list) first() string { return l.page("first: 100") }

// complete reads the rest of a list, which belongs to the node with an id.
func complete[T any](ctx context.Context, f *Forge, p *page[T], l list, id string) error {
	return completeWith(ctx, f, p, id, func(*operation) list { return l })
}

// completeWith is complete for a list whose field has variables of its own.
func completeWith[T any](ctx context.Context, f *Forge, p *page[T], id string, build func(*operation) list) error {
	for p.PageInfo.HasNextPage {
		o := newOperation("query More")
		l := build(o)
		o.add("node(id: %s) { ... on %s { page: %s } }", o.id(id), l.on, l.page("first: 100, after: "+o.text(p.PageInfo.EndCursor)))
		var data struct{ Node struct{ Page page[T] } }
		if err := f.query(ctx, o, &data); err != nil {
			return err
		}
		p.Nodes, p.PageInfo = append(p.Nodes, data.Node.Page.Nodes...), data.Node.Page.PageInfo
	}
	return nil
}
