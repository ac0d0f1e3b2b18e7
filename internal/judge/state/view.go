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

// view is a state under names that are the same in every run, so that two runs can be compared.
type view struct {
	Origin
	entries map[object.Key]entry
}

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
		byAlias[alias] = append(byAlias[alias], entry{obj, n.withKeysAliased(alias, flatten(obj, normalize))})
	}
	v := view{s.Origin, map[object.Key]entry{}}
	for alias, entries := range byAlias {
		if len(entries) == 1 {
			v.entries[alias] = entries[0]
			continue
		}
		digests := make([]string, len(entries))
		for i, e := range entries {
			digests[i] = n.steady(alias, e.fields).digest()
		}
		for i, rank := range ranks(digests) {
			numbered := alias
			if rank != "0" {
				numbered.Name += "#" + rank
			}
			v.entries[numbered] = entries[i]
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

// withKeysAliased replaces by * the random parts of the keys in an object's maps.
func (n Noise) withKeysAliased(alias object.Key, all fields) fields {
	for _, pattern := range n.keys[alias] {
		var paths []string
		for path := range all {
			if pattern.covers(path) {
				paths = append(paths, path)
			}
		}
		slices.SortFunc(paths, func(a, b string) int { return strings.Compare(all[a].timeless, all[b].timeless) })
		for i, path := range paths {
			all[pattern.prefix+strings.Repeat("*", i+1)+pattern.suffix] = all[path]
			delete(all, path)
		}
	}
	return all
}

var uidPattern = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

func (n Noise) normalizer(s State) func(string) value {
	var names []string
	uids := map[string]string{}
	for _, obj := range s.Origin.Deleted {
		uids[string(obj.GetUID())] = fmt.Sprintf("<former UID of %s>", n.Alias(obj))
	}
	for _, key := range s.Keys() {
		obj := s.Objects[key]
		alias := n.Alias(obj)
		if alias != key {
			names = append(names, key.Name, alias.Name)
		}
		uids[string(obj.GetUID())] = fmt.Sprintf("<UID of %s>", alias)
	}
	aliases := strings.NewReplacer(names...)
	nameOf := func(uid string) string {
		if name, known := uids[uid]; known {
			return name
		}
		return uid
	}
	return func(raw string) value {
		named := aliases.Replace(raw)
		if strings.Count(named, "-") >= 4 {
			named = uidPattern.ReplaceAllStringFunc(named, nameOf)
		}
		return value{raw, named, s.Origin.withoutTimes(named)}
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
