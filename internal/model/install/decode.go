package install

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"github.com/reconverge/reconverge/internal/model/scenario"
)

// WrongType is a field of a manifest that holds another type than its kind asks for.
type WrongType struct {
	// Field is a path with no indexes. Got is JSON's word for what it holds.
	Field, Got string
	want       reflect.Type
}

func (e *WrongType) Error() string {
	words := map[reflect.Kind]string{
		reflect.String: "text, in quotes", reflect.Bool: "true or false, without quotes", reflect.Slice: "a list", reflect.Map: "a map", reflect.Struct: "a map",
	}
	want, known := words[e.want.Kind()]
	if !known {
		want = "a whole number, without quotes"
	}
	return fmt.Sprintf("%s must be %s", e.Field, want)
}

func decode(obj scenario.Object, into any) error {
	text, _ := json.Marshal(obj.Object) // It was decoded from JSON.
	err := json.Unmarshal(text, into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = &WrongType{wrong.Field, wrong.Value, wrong.Type}
	}
	if err != nil {
		return obj.Source.Errorf("cannot read %s %s: %w", obj.GetKind(), obj.GetName(), err)
	}
	return nil
}
