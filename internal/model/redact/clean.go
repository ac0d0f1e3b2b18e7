package redact

import (
	"reflect"
	"unicode/utf8"
)

// The lengths, in characters, to which text is cut once it is masked.
const (
	maxText  = 8000
	maxShort = 240
)

// Clean returns a copy of a value in which every string is masked, and then cut if it is too long.
// Strings of a type of their own are taken for constants. A field's tag may say
// redact:"keep" for neither, redact:"whole" for no cut, or redact:"short" for a cut to a few lines.
func Clean[T any](m *Masker, value T) T {
	m.clean(reflect.ValueOf(&value).Elem(), "")
	return value
}

// clean changes v, and copies whatever v shares with others before it goes on into it.
func (m *Masker) clean(v reflect.Value, tag string) {
	if tag == "keep" || !v.CanSet() || v.IsZero() {
		return
	}
	cleaned := func(original reflect.Value) reflect.Value {
		own := reflect.New(original.Type()).Elem()
		own.Set(original)
		m.clean(own, tag)
		return own
	}
	switch v.Kind() {
	case reflect.String:
		if v.Type() == reflect.TypeFor[string]() {
			v.SetString(cut(m.Text(v.String()), tag))
		}
	case reflect.Struct:
		for i := range v.NumField() {
			m.clean(v.Field(i), v.Type().Field(i).Tag.Get("redact"))
		}
	case reflect.Pointer:
		v.Set(cleaned(v.Elem()).Addr())
	case reflect.Interface:
		v.Set(cleaned(v.Elem()))
	case reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		fallthrough
	case reflect.Array:
		for i := range v.Len() {
			m.clean(v.Index(i), tag)
		}
	case reflect.Map:
		own := reflect.MakeMap(v.Type())
		for key, value := range v.Seq2() {
			own.SetMapIndex(cleaned(key), cleaned(value))
		}
		v.Set(own)
	}
}

// cut keeps the end of a long text too, where a crash's last output is.
func cut(text, tag string) string {
	limit := maxText
	if tag == "short" {
		limit = maxShort
	}
	if tag == "whole" || len(text) <= limit || utf8.RuneCountInString(text) <= limit {
		return text
	}
	runes := []rune(text)
	return string(runes[:limit*3/4]) + "…" + string(runes[len(runes)-limit/4+1:])
}
