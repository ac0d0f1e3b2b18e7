package manifest

import (
	"strings"

	"github.com/reconverge/reconverge/internal/input/yamltree"
	"github.com/reconverge/reconverge/internal/model/spelling"
)

// Resembles reports whether a document is, or was meant to be, of an apiVersion
// and kind whose spec has the telltale fields. Passing over such a document for
// a slip in its header would let a suite pass with a test missing.
func Resembles(n *yamltree.Node, apiVersion, kind string, telltales ...string) bool {
	group, _, _ := strings.Cut(apiVersion, "/")
	itsGroup, _, _ := strings.Cut(n.Str("apiVersion"), "/")
	nearGroup := spelling.Closest(itsGroup, group) != ""
	nearKind := spelling.Closest(n.Str("kind"), kind) != ""
	told := false
	for _, field := range telltales {
		told = told || n.Get("spec", field) != nil
	}
	switch {
	case nearKind:
		product, _, _ := strings.Cut(group, ".")
		return nearGroup || told || !strings.Contains(itsGroup, ".") || strings.HasPrefix(itsGroup, product)
	case nearGroup:
		// A report has the apiVersion and none of these.
		return n.Get("kind") != nil || n.Get("metadata") != nil || n.Get("spec") != nil
	}
	if n.Kind == yamltree.List || n.Get("items") != nil {
		items := n.Items
		if n.Kind == yamltree.Map {
			items = n.Get("items").Items
		}
		return len(items) > 0 && Resembles(items[0], apiVersion, kind, telltales...)
	}
	return told && (n.Str("kind") == "" || itsGroup == "")
}
