package project

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/reconverge/reconverge/internal/model/scenario"
)

// program is what the source of a main package shows.
type program struct {
	flags []programFlag
	// literals are its strings, and options the field names in its struct literals.
	literals, options map[string]bool
}

type programFlag struct {
	name string
	// preset is the default, if that is a literal or a constant.
	preset string
}

const defaultBinary = "./bin/manager"

var goBuild = regexp.MustCompile(`(?m)^build:.*\n(?:\t.*\n)*?\t.*\bbuild\b.*\s-o[ =]"?([\w./-]+)"? +(?:.* )?([\w./-]+) *$`)

// readMakefile returns the binary and the folder of its source, if `make build` names them plainly.
func (d *draft) readMakefile() (binary, mainDir string) {
	makefile, _ := os.ReadFile(d.path("Makefile")) // Without one, the scaffold's names hold.
	found := goBuild.FindStringSubmatch(strings.ReplaceAll(string(makefile), "\\\n", " "))
	if found == nil {
		return defaultBinary, "cmd"
	}
	if binary, mainDir = path.Clean(found[1]), found[2]; !path.IsAbs(binary) {
		binary = "./" + binary
	}
	if path.Ext(mainDir) == ".go" {
		mainDir = path.Dir(mainDir)
	}
	return binary, mainDir
}

func (d *draft) readMain(mainDir string) (*program, error) {
	for _, dir := range []string{mainDir, "cmd", "."} {
		entries, _ := os.ReadDir(d.path(dir)) // A missing folder holds no main.
		var files []*ast.File
		for _, entry := range entries {
			if filepath.Ext(entry.Name()) != ".go" || strings.HasSuffix(entry.Name(), "_test.go") {
				continue
			}
			file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(d.path(dir), entry.Name()), nil, parser.SkipObjectResolution)
			if err != nil {
				return nil, &scenario.Error{Err: err}
			}
			if file.Name.Name == "main" {
				files = append(files, file)
			}
		}
		if len(files) > 0 {
			return inspect(files), nil
		}
	}
	return nil, scenario.Source{File: d.dir}.Errorf(
		"found no cmd/main.go or main.go, and no manifests or Helm chart that install a controller; run init at the root of a project, or write %s by hand", FileName)
}

// flagDefiner matches the functions of flag and pflag. Var puts a pointer before the name, and P a shorthand after it.
var flagDefiner = regexp.MustCompile(`^(?:String|Bool|U?[Ii]nt\d*)(Var)?(P)?$`)

func inspect(files []*ast.File) *program {
	p := &program{literals: map[string]bool{}, options: map[string]bool{}}
	constants := map[string]string{"true": "true"}
	value := func(e ast.Expr) string {
		switch e := e.(type) {
		case *ast.Ident:
			return constants[e.Name]
		case *ast.BasicLit:
			if text, err := strconv.Unquote(e.Value); err == nil {
				return text
			}
			return e.Value
		}
		return ""
	}
	var calls []*ast.CallExpr
	for _, file := range files {
		for node := range ast.Preorder(file) {
			switch n := node.(type) {
			case *ast.BasicLit:
				p.literals[value(n)] = true
			case *ast.KeyValueExpr:
				if key, ok := n.Key.(*ast.Ident); ok {
					p.options[key.Name] = true
				}
			case *ast.ValueSpec:
				for i, e := range n.Values[:min(len(n.Values), len(n.Names))] {
					constants[n.Names[i].Name] = value(e)
				}
			case *ast.CallExpr:
				calls = append(calls, n)
			}
		}
	}
	for _, call := range calls {
		function, ok := call.Fun.(*ast.SelectorExpr)
		if !ok {
			continue
		}
		if form := flagDefiner.FindStringSubmatch(function.Sel.Name); form != nil {
			name := min(len(form[1]), 1)
			if preset := name + 1 + len(form[2]); len(call.Args) == preset+2 {
				p.flags = append(p.flags, programFlag{name: value(call.Args[name]), preset: value(call.Args[preset])})
			}
		}
	}
	return p
}
