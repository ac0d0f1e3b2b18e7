// Package convert carries values between the public file format and the model.
package convert

import "reflect"

// To returns a value as a type of the same shape. Fields go by their names, and one that T lacks is dropped.
// Parts that have the same type on both sides are shared, and not copied.
func To[T any](from any) (to T) {
	converter{}.set(reflect.ValueOf(&to).Elem(), reflect.ValueOf(from))
	return to
}

// converter remembers the slices that it has made, so that steps which hold themselves reach the validator, which refuses them.
type converter map[slice]reflect.Value

type slice struct {
	first  uintptr
	length int
	as     reflect.Type
}

func (c converter) set(to, from reflect.Value) {
	switch {
	case from.IsZero():
	case from.Type().ConvertibleTo(to.Type()):
		to.Set(from.Convert(to.Type()))
	case to.Kind() == reflect.Pointer:
		to.Set(reflect.New(to.Type().Elem()))
		c.set(to.Elem(), from.Elem())
	case to.Kind() == reflect.Struct:
		for field, value := range from.Fields() {
			if target := to.FieldByName(field.Name); target.IsValid() {
				c.set(target, value)
			}
		}
	case to.Kind() == reflect.Map:
		to.Set(reflect.MakeMap(to.Type()))
		for key, value := range from.Seq2() {
			entry := reflect.New(to.Type().Elem()).Elem()
			c.set(entry, value)
			to.SetMapIndex(key, entry)
		}
	default:
		to.Set(c.items(to.Type(), from))
	}
}

func (c converter) items(as reflect.Type, from reflect.Value) reflect.Value {
	key := slice{from.Pointer(), from.Len(), as}
	if _, made := c[key]; !made {
		c[key] = reflect.MakeSlice(as, from.Len(), from.Len())
		for i := range from.Len() {
			c.set(c[key].Index(i), from.Index(i))
		}
	}
	return c[key]
}
