package state

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/object"
)

const clockReading = "<time>"

// view is a state with its times, UIDs and random names replaced, so that two runs can be compared.
type view map[object.Key]entry

type entry struct {
	obj    *unstructured.Unstructured
	fields fields
}

func (n Noise) view(s State) view {
	normalize := n.normalizer(s)
	byAlias := map[object.Key][]entry{}
	for _, key := range s.Keys() {
		obj := s.Objects[key]
		alias := n.Alias(obj)
		byAlias[alias] = append(byAlias[alias], entry{obj, flatten(obj, normalize)})
	}
	v := view{}
	for alias, entries := range byAlias {
		slices.SortStableFunc(entries, func(a, b entry) int {
			return compareFields(n.steady(alias, a.fields), n.steady(alias, b.fields))
		})
		for i, e := range entries {
			numbered := alias
			if i > 0 {
				numbered.Name += fmt.Sprintf("#%d", i+1)
			}
			v[numbered] = e
		}
	}
	return v
}

// Alias returns the key of obj with the random part of its name, if any, replaced by *.
func (n Noise) Alias(obj *unstructured.Unstructured) object.Key {
	key := object.KeyOf(obj)
	if prefix := obj.GetGenerateName(); prefix != "" {
		key.Name = prefix + "*"
		return key
	}
	for _, pattern := range n.names {
		if pattern.covers(key) {
			return pattern.alias
		}
	}
	return key
}

// Unix times in seconds, milliseconds, microseconds or nanoseconds, from 2020 to 2039.
var unixTime = regexp.MustCompile(`^(1[6-9]|2[01])\d{8}(\d{3}){0,3}(\.\d+)?$|^[12]\.\d+e\+09$`)

func (n Noise) normalizer(s State) func(string) string {
	var pairs []string
	for _, key := range s.Keys() {
		obj := s.Objects[key]
		alias := n.Alias(obj)
		if alias != key {
			pairs = append(pairs, key.Name, alias.Name)
		}
		if uid := string(obj.GetUID()); uid != "" {
			pairs = append(pairs, uid, "<UID of "+alias.String()+">")
		}
	}
	identities := strings.NewReplacer(pairs...)
	return func(text string) string {
		if len(text) >= len("1.7e+09") && unixTime.MatchString(text) {
			return clockReading
		}
		if text = identities.Replace(text); strings.Count(text, ":") < 2 {
			return text
		}
		return timestamp.ReplaceAllStringFunc(text, func(found string) string {
			if slices.Contains(s.Origin.InputTimes, found) {
				return found
			}
			return clockReading
		})
	}
}

// unnumbered drops the number that tells apart objects with one alias.
func unnumbered(alias object.Key) object.Key {
	if name, number, ok := strings.Cut(alias.Name, "#"); ok {
		if _, err := strconv.Atoi(number); err == nil {
			alias.Name = name
		}
	}
	return alias
}
