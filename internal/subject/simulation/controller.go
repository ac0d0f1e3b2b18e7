package simulation

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/go-logr/logr"
)

// adopt makes one of controller-runtime's controllers tell its reconciles to the harness, whatever
// its logger and its type of request. Its type is generic and internal, so only reflection reaches its fields.
func (l *life) adopt(controller any) {
	fields := reflect.Indirect(reflect.ValueOf(controller))
	if fields.Kind() != reflect.Struct || !strings.HasPrefix(fields.Type().PkgPath(), "sigs.k8s.io/controller-runtime/") {
		return
	}
	name := fields.FieldByName("Name").String()
	decorate(fields.FieldByName("LogConstructor"), func(original reflect.Value, request []reflect.Value) []reflect.Value {
		logger := original.Call(request)[0].Interface().(logr.Logger)
		s, isOurs := logger.GetSink().(*sink)
		if !isOurs {
			s = l.log.WithValues("controller", name).GetSink().(*sink)
		}
		named := *s
		named.controller, named.object = name, strings.Join(wordsIn(request[0].Elem()), "/")
		return []reflect.Value{reflect.ValueOf(logr.New(&named))}
	})
	// A queue with a name updates its metrics twice a second, which is most of what a virtual day costs.
	decorate(fields.FieldByName("NewQueue"), func(original reflect.Value, args []reflect.Value) []reflect.Value {
		return original.Call(append([]reflect.Value{reflect.ValueOf("")}, args[1:]...))
	})
}

// decorate puts wrapper in place of the function in a field.
func decorate(field reflect.Value, wrapper func(original reflect.Value, args []reflect.Value) []reflect.Value) {
	if field.Kind() == reflect.Func && field.CanSet() && !field.IsNil() {
		original := reflect.ValueOf(field.Interface())
		field.Set(reflect.MakeFunc(field.Type(), func(args []reflect.Value) []reflect.Value { return wrapper(original, args) }))
	}
}

// wordsIn returns the strings and numbers of a request, which for the usual one are its namespace and name.
func wordsIn(request reflect.Value) (words []string) {
	switch {
	case request.Kind() == reflect.Struct:
		for i := range request.NumField() {
			words = append(words, wordsIn(request.Field(i))...)
		}
	case request.Kind() == reflect.String && request.Len() > 0, request.CanInt(), request.CanUint():
		words = append(words, fmt.Sprint(request))
	}
	return words
}
