package scenario_test

import (
	"fmt"
	"reflect"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/harness/scenario"
	model "github.com/reconverge/reconverge/internal/model/scenario"
)

// shapeOf lists every field below a type, with its tag and its kind.
func shapeOf(t reflect.Type, seen map[reflect.Type]bool) (fields []string) {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice || t.Kind() == reflect.Map {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct || seen[t] {
		return nil
	}
	seen[t] = true
	for field := range t.Fields() {
		fields = append(fields, fmt.Sprint(t.Name(), ".", field.Name, " ", field.Tag, " ", field.Type.Kind()))
		fields = append(fields, shapeOf(field.Type, seen)...)
	}
	return fields
}

var _ = It("has every field that a file can give the model, so that nothing is lost between them", func() {
	public := shapeOf(reflect.TypeFor[scenario.Scenario](), map[reflect.Type]bool{})
	Expect(public).To(ConsistOf(shapeOf(reflect.TypeFor[model.Scenario](), map[reflect.Type]bool{})))
})
