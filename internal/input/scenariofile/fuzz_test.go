package scenariofile

import (
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/input/yamltree"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// FuzzLoad checks that any input is either refused with a line, or survives Marshal unchanged.
func FuzzLoad(f *testing.F) {
	for _, spec := range []string{
		"steps: [stop, {anyOrder: [start, {wait: 1s}, {delete: {kind: A}}]}, {exec: {command: [a, 1]}}]",
		"given: &a {apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: A, metadata: {name: a}, b: [1.5, ~, no]}]}\n  baseline: {given: *a}",
		"expect: [{object: {kind: A}, cel: self.a > 1, fields: {a: 1}, condition: {type: A}}]\n  compare: {ignore: [{field: a}]}",
		"steps: [restart]\n  compare: {only: []}",
		"steps: [{fault: {name: a, type: outage}}, {heal: {name: a}}, {patch: {object: {kind: A, name: a}, json: [{op: remove, path: ''}]}}]",
	} {
		f.Add([]byte("apiVersion: reconverge.dev/v1alpha1\nkind: Scenario\nmetadata: {name: s}\nspec:\n  " + spec))
	}
	// Deep, so that a path with .. stays inside the test's folder.
	file := filepath.Join(f.TempDir(), "a/b/c/d/s.yaml")
	rewrite := func(data []byte) ([]byte, error) {
		documents, err := yamltree.Parse(file, data)
		if err != nil || len(documents) == 0 {
			return nil, err
		}
		s, err := new(Library).decode(documents[0], scenario.Spec{})
		if err != nil {
			return nil, err
		}
		return Marshal(s)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		g := NewWithT(t)
		written, err := rewrite(data)
		if err != nil {
			g.Expect(asError(err)).To(HaveField("Source.Line", BeNumerically(">", 0)))
			return
		}
		g.Expect(rewrite(written)).To(BeEquivalentTo(string(written)))
	})
}
