package scenario_test

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/harness/scenario"
)

// header ends on line 4, so a spec starts on line 5.
const header = "apiVersion: reconverge.dev/v1alpha1\nkind: Scenario\nmetadata: {name: s}\nspec:\n"

type files map[string]string

// Each spec runs in an empty folder of its own, so that messages hold short paths.
var _ = BeforeEach(func() { GinkgoT().Chdir(GinkgoT().TempDir()) })

func write(all files) {
	GinkgoHelper()
	for path, content := range all {
		Expect(os.MkdirAll(filepath.Dir(path), 0o700)).To(Succeed())
		Expect(os.WriteFile(path, []byte(content), 0o600)).To(Succeed())
	}
}

func configMap(name string) string {
	return "{apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + "}}"
}

func meshObject(kind, spec string) string {
	return "{apiVersion: chaos-mesh.org/v1alpha1, kind: " + kind + ", metadata: {name: a}, spec: " + spec + "}"
}

func mustLoad(text string) *scenario.Scenario {
	GinkgoHelper()
	write(files{"s.yaml": text})
	loaded, err := scenario.Load("s.yaml")
	Expect(err).NotTo(HaveOccurred(), "%s", text)
	Expect(loaded).To(HaveLen(1))
	return loaded[0]
}

// expectMistake also makes sure that the error does not quote the tests' Secret value.
func expectMistake(err error, place, words string) {
	GinkgoHelper()
	mistake, ok := errors.AsType[*scenario.Error](err)
	Expect(ok).To(BeTrue(), "not a *scenario.Error: %v", err)
	Expect(mistake.Error()).To(ContainSubstring(words))
	Expect(mistake.Source.String()).To(Equal(place), mistake.Error())
	Expect(mistake.Error()).NotTo(ContainSubstring("hunter2"))
}

func withoutSources(s *scenario.Scenario) *scenario.Scenario {
	var visit func(v reflect.Value)
	visit = func(v reflect.Value) {
		switch {
		case v.Type() == reflect.TypeFor[scenario.Source]():
			v.SetZero()
		case v.Kind() == reflect.Pointer && !v.IsNil():
			visit(v.Elem())
		case v.Kind() == reflect.Slice:
			for i := range v.Len() {
				visit(v.Index(i))
			}
		case v.Kind() == reflect.Struct:
			for i := range v.NumField() {
				visit(v.Field(i))
			}
		}
	}
	visit(reflect.ValueOf(s))
	return s
}
