package main

import (
	"encoding/json"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/reconverge/reconverge/harness/scenario"
)

type schema = map[string]any

type generator struct {
	*source
	definitions schema
}

func generate(repository string) ([]byte, error) {
	src, err := readSource(filepath.Join(repository, "harness/scenario"), filepath.Join(repository, "chaos"))
	if err != nil {
		return nil, err
	}
	g := generator{source: src, definitions: handWritten()}
	root := g.structure(reflect.TypeFor[scenario.Scenario]())
	g.addShorthands()
	// Draft 7 is the one that editors support best.
	root["$schema"] = "http://json-schema.org/draft-07/schema#"
	root["title"] = "Reconverge scenario"
	root["definitions"] = g.definitions
	data, err := json.MarshalIndent(root, "", "  ")
	return append(data, '\n'), err
}

func ref(name string) schema { return schema{"$ref": "#/definitions/" + name} }

func (g generator) of(t reflect.Type) schema {
	if _, defined := g.definitions[t.Name()]; defined {
		return ref(t.Name())
	}
	switch t.Kind() {
	case reflect.Pointer:
		return g.of(t.Elem())
	case reflect.Struct:
		g.definitions[t.Name()] = nil // Step holds Steps.
		g.definitions[t.Name()] = g.structure(t)
		return ref(t.Name())
	case reflect.Slice:
		list := schema{"type": "array", "items": g.of(t.Elem())}
		if t.Elem() == reflect.TypeFor[scenario.Expectation]() {
			return anyOf(list, g.of(t.Elem()))
		}
		return list
	case reflect.Map:
		return schema{"type": "object", "additionalProperties": g.of(t.Elem())}
	case reflect.Interface:
		return schema{}
	case reflect.Bool:
		return schema{"type": "boolean"}
	case reflect.String:
		if values := g.constants[t.String()]; values != nil {
			return schema{"enum": values}
		}
		return schema{"type": "string"}
	}
	return schema{"type": "integer"}
}

func (g generator) structure(t reflect.Type) schema {
	properties := schema{}
	var required []string
	for field := range t.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "-" {
			continue
		}
		path := t.String() + "." + field.Name
		property := g.of(field.Type)
		if narrower, ok := fieldSchemas[path]; ok {
			property = narrower()
		}
		if comment := g.comments[path]; comment != "" {
			// A comment starts with the field's name in Go.
			property["description"] = strings.Replace(comment, field.Name, name, 1)
		}
		properties[name] = property
		if options == "" {
			required = append(required, name)
		}
	}
	s := schema{"type": "object", "description": g.comments[t.String()], "properties": properties, "additionalProperties": false}
	if required != nil {
		s["required"] = required
	}
	return s
}
