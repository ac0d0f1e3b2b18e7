package scenario

import (
	"reflect"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

func TestScenario(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "scenario")
}

var _ = Describe("The table of steps", func() {
	for field := range reflect.TypeFor[Step]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "name" || name == "-" {
			continue
		}
		It("has every part of "+name, func() {
			var step Step
			if value := reflect.ValueOf(&step).Elem().FieldByIndex(field.Index); value.Kind() == reflect.Slice {
				value.Set(reflect.MakeSlice(field.Type, 0, 0))
			} else {
				value.Set(reflect.New(field.Type.Elem()))
			}
			a := step.action()
			Expect(a.name).To(Equal(name), "add its row to actions")
			Expect([]any{a.describe, a.check, a.touches, a.take}).To(HaveEach(Not(BeNil())))
			Expect(step.String()).NotTo(BeEmpty())
		})
	}
})
