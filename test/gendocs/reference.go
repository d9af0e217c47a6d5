package main

import (
	_ "embed"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/andon/andon/internal/config"
)

var (
	//go:embed intro.md
	intro string
	//go:embed protected.md
	protected string
)

const keysHeader = "| Key | Type | Default | Meaning |\n|---|---|---|---|\n"

func reference() string {
	var general, sections, groups strings.Builder
	defaults := reflect.ValueOf(config.Default())
	for _, key := range config.Keys(defaults.Type()) {
		value := defaults.Field(key.Index)
		if kind := key.Type.Kind(); kind != reflect.Struct && kind != reflect.Map {
			general.WriteString(rows(key.Name, key, value))
			continue
		}
		fmt.Fprintf(&sections, "\n## %s\n\n%s\n\n%s%s", key.Name, key.Doc, keysHeader, sectionRows(key.Name, value))
		if key.Type == reflect.TypeFor[config.Stages]() {
			sections.WriteString(stageDefaults())
		}
	}
	groups.WriteString("| What | Patterns |\n|---|---|\n")
	for _, group := range config.BuiltInProtected() {
		groups.WriteString(row(group.What, codeList(group.Patterns)))
	}
	return intro + "\n## Top-level keys\n\n" + keysHeader + general.String() + sections.String() + fmt.Sprintf(protected, groups.String())
}

func sectionRows(path string, section reflect.Value) string {
	if section.Kind() == reflect.Map {
		path, section = path+".NAME", reflect.Zero(section.Type().Elem())
	}
	var table strings.Builder
	for _, key := range config.Keys(section.Type()) {
		table.WriteString(rows(path+"."+key.Name, key, section.Field(key.Index)))
	}
	return table.String()
}

func rows(path string, key config.Key, value reflect.Value) string {
	switch kind := key.Type.Kind(); {
	case key.Type == reflect.TypeFor[config.Agent]():
		return row(code(path), "the keys of `agent`", "", key.Doc)
	case key.IsSwitch():
		return row(code(path), "section, or `false` for none", "", key.Doc) + sectionRows(path, value)
	case kind == reflect.Struct || kind == reflect.Map:
		return row(code(path), "section", "", key.Doc) + sectionRows(path, value)
	}
	shown := show(value)
	if shown == "" && strings.HasPrefix(path, "agent.") && key.Type.Kind() != reflect.Slice {
		shown = "[by stage](#stages)"
	}
	return row(code(path), typeName(key, key.Type), shown, strings.ReplaceAll(key.Doc, "*", `\*`))
}

func typeName(key config.Key, t reflect.Type) string {
	switch {
	case t.Kind() == reflect.Slice && key.Enum == nil && t.Elem().Kind() == reflect.String:
		return "list"
	case t.Kind() == reflect.Slice:
		return "list: " + typeName(key, t.Elem())
	case key.Enum != nil:
		return codeList(key.Enum)
	case key.IsDuration():
		return "duration"
	case t.Kind() == reflect.String:
		return "string"
	}
	if name := jsonType(t); name != "boolean" {
		return name + ", " + key.Range.String()
	}
	return "boolean"
}

// show is a default as it would be written, or "" for none.
func show(value reflect.Value) string {
	switch {
	case value.IsZero() && value.Kind() != reflect.Bool:
		return ""
	case value.Type() == reflect.TypeFor[time.Duration]():
		return code(duration(value))
	case value.Kind() == reflect.Slice:
		return code(strings.ReplaceAll(fmt.Sprint(value), " ", ", "))
	}
	return code(fmt.Sprint(value))
}

// duration is 15m, where Go would write 15m0s.
func duration(value reflect.Value) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(time.Duration(value.Int()).String())
}

// stageDefaults has a row for each key of agent that some stage has a default for.
func stageDefaults() string {
	stages := config.Keys(reflect.TypeFor[config.Stages]())
	header := []string{"Key"}
	for _, stage := range stages {
		header = append(header, stage.Name)
	}
	var table strings.Builder
	table.WriteString("\nA stage takes each setting from its own section, then from `agent`, then from here:\n\n")
	table.WriteString(row(header...) + strings.Repeat("|---", len(header)) + "|\n")
	for _, key := range config.Keys(reflect.TypeFor[config.Agent]()) {
		var cells []string
		for _, stage := range stages {
			cells = append(cells, show(reflect.ValueOf(config.Default().AgentFor(config.Stage(stage.Name))).Field(key.Index)))
		}
		if strings.Join(cells, "") != "" {
			table.WriteString(row(append([]string{code(key.Name)}, cells...)...))
		}
	}
	return table.String()
}

func row(cells ...string) string { return "| " + strings.Join(cells, " | ") + " |\n" }

func code(s string) string { return "`" + s + "`" }

func codeList(words []string) string { return code(strings.Join(words, "`, `")) }
