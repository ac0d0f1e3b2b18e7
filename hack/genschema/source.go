package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"strconv"
	"strings"
)

// source holds what reflection cannot see. Its keys are package.Type and package.Type.Field.
type source struct {
	comments  map[string]string
	constants map[string][]string
}

func readSource(folders ...string) (*source, error) {
	s := &source{comments: map[string]string{}, constants: map[string][]string{}}
	for _, folder := range folders {
		paths, err := filepath.Glob(filepath.Join(folder, "*.go"))
		if err != nil {
			return nil, err
		}
		for _, path := range paths {
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
			if err != nil {
				return nil, err
			}
			for _, declaration := range file.Decls {
				if general, ok := declaration.(*ast.GenDecl); ok {
					s.add(file.Name.Name+".", general)
				}
			}
		}
	}
	return s, nil
}

func (s *source) add(prefix string, declaration *ast.GenDecl) {
	for _, spec := range declaration.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			name := prefix + spec.Name.Name
			s.comments[name] = oneLine(declaration.Doc)
			if structure, ok := spec.Type.(*ast.StructType); ok {
				for _, field := range structure.Fields.List {
					for _, fieldName := range field.Names {
						s.comments[name+"."+fieldName.Name] = oneLine(field.Doc)
					}
				}
			}
		case *ast.ValueSpec:
			typeName, typed := spec.Type.(*ast.Ident)
			if !typed || declaration.Tok != token.CONST || !spec.Names[0].IsExported() {
				continue
			}
			if literal, ok := spec.Values[0].(*ast.BasicLit); ok {
				if value, err := strconv.Unquote(literal.Value); err == nil {
					s.constants[prefix+typeName.Name] = append(s.constants[prefix+typeName.Name], value)
				}
			}
		}
	}
}

func oneLine(comment *ast.CommentGroup) string {
	return strings.Join(strings.Fields(comment.Text()), " ")
}
