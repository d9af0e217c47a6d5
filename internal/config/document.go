package config

import (
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"github.com/andon/andon/internal/text"
)

// document is the YAML of one source.
type document struct {
	file    string
	root    ast.Node // nil if the file says nothing
	anchors map[string]ast.Node
	aliases map[*ast.AliasNode]ast.Node
}

func readDocument(source Source) (*document, error) {
	whole := place{file: source.Name}
	if len(source.Data) > maxSize {
		return nil, whole.errorf("is %d bytes, and the limit is %d; check that it is the right file", len(source.Data), maxSize)
	}
	content, err := text.Decode(source.Data)
	if err != nil {
		return nil, whole.errorf("%v", err)
	}
	doc := &document{file: source.Name, anchors: map[string]ast.Node{}, aliases: map[*ast.AliasNode]ast.Node{}}
	lines, tokens := strings.Split(content, "\n"), lexer.Tokenize(content)
	if err := doc.checkTokens(tokens, lines); err != nil {
		return nil, err
	}
	// Repeated keys are found later, where the message can name their section.
	file, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey())
	if err != nil {
		return nil, doc.syntaxError(err, lines)
	}
	for _, part := range file.Docs {
		if part.Body == nil || part.Body.Type() == ast.DirectiveType {
			continue
		}
		if doc.root != nil {
			return nil, doc.at(part.Body, "").errorf("a second YAML document starts here; remove the --- above it")
		}
		doc.root = part.Body
		ast.Walk(doc, doc.root)
	}
	return doc, nil
}

// Visit binds each alias to the latest anchor of its name.
func (d *document) Visit(node ast.Node) ast.Visitor {
	switch node := node.(type) {
	case *ast.AnchorNode:
		d.anchors[node.Name.GetToken().Value] = node.Value
	case *ast.AliasNode:
		if target, ok := d.anchors[node.Value.GetToken().Value]; ok {
			d.aliases[node] = target
		}
	}
	return d
}

func (d *document) at(node ast.Node, key string) place {
	return place{d.file, node.GetToken().Position.Line, key}
}

// checkTokens finds what the parser would misread, or explain badly.
func (d *document) checkTokens(tokens token.Tokens, lines []string) error {
	// The parser's memory grows with the square of the depth.
	const maxDepth, maxIndent = 20, 200
	depth := 0
	for _, t := range tokens {
		at := place{file: d.file, line: t.Position.Line}
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			depth++
		case token.SequenceEndType, token.MappingEndType:
			depth--
		case token.TagType:
			if !strings.HasPrefix(t.Value, "!!") {
				return at.errorf("YAML takes %s for a tag; put quotes around a value that starts with !", quote(t.Value))
			}
		case token.MappingValueType, token.SequenceEntryType:
			if err := checkIndent(at, lines); depth == 0 && err != nil {
				return err
			}
		}
		if depth > maxDepth || (t.Type == token.SequenceEntryType || t.Type == token.MappingKeyType) && t.Position.Column > maxIndent {
			return at.errorf("nested too deeply; check that it is the right file")
		}
	}
	return nil
}

func lineAt(at place, lines []string) string {
	return lines[min(max(at.line, 1), len(lines))-1]
}

func checkIndent(at place, lines []string) error {
	switch r, _ := utf8.DecodeRuneInString(strings.TrimLeft(lineAt(at, lines), " ")); {
	case r == '\t':
		return at.errorf("indented with a tab, which YAML forbids; use spaces")
	case unicode.IsSpace(r):
		return at.errorf("indented with the special space %U, as text copied from a web page can be; use plain spaces", r)
	}
	return nil
}

func (d *document) syntaxError(err error, lines []string) error {
	at, problem := place{file: d.file}, err.Error()
	if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
		at.line, problem = syntax.GetToken().Position.Line, syntax.GetMessage()
	}
	if err := checkIndent(at, lines); err != nil {
		return err
	}
	if strings.Contains(lineAt(at, lines), ":\u00a0") {
		return at.errorf("a non-breaking space follows the colon, as in text copied from a web page; use a plain space")
	}
	return at.errorf(`not valid YAML at %s (%s); check the indentation, and put quotes around a value that holds ": " or starts with a symbol`,
		quote(strings.TrimSpace(lineAt(at, lines))), text.Line(problem, 100))
}

// resolve is the value behind any anchors, aliases and tags, or nil for none.
func (d *document) resolve(node ast.Node, key string) (ast.Node, error) {
	const maxHops = 32
	for range maxHops {
		switch n := node.(type) {
		case *ast.NullNode:
			return nil, nil
		case *ast.AnchorNode:
			node = n.Value
		case *ast.TagNode:
			node = n.Value
		case *ast.MappingKeyNode:
			node = n.Value
		case *ast.AliasNode:
			target, ok := d.aliases[n]
			if !ok {
				return nil, d.at(n, key).errorf("YAML takes %s for an alias, and there is no such anchor; put quotes around a value that starts with *", quote(n.String()))
			}
			node = target
		default:
			return node, nil
		}
	}
	return nil, d.at(node, key).errorf("an alias refers to itself; write the value out")
}

// scalar is a single value as it was typed, whatever type YAML gives it.
func scalar(node ast.Node) (string, bool) {
	switch node := node.(type) {
	case *ast.LiteralNode:
		return strings.TrimSpace(node.Value.Value), true
	case *ast.StringNode:
		return node.Value, true
	case *ast.BoolNode, *ast.IntegerNode, *ast.FloatNode, *ast.InfinityNode, *ast.NanNode:
		return node.GetToken().Value, true
	}
	return "", false
}
