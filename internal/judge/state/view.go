package state

import (
	"cmp"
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
	objects map[object.Key]*unstructured.Unstructured
}

type entry struct {
	obj    *unstructured.Unstructured
	fields fields
	// normalize made the fields, and makes the parts of their values.
	normalize func(string) value
}

func (n Noise) view(s State) view {
	normalize := n.normalizer(s)
	byAlias := map[object.Key][]entry{}
	for _, key := range s.Keys() {
		obj := s.Objects[key]
		alias := n.Alias(obj)
		if workload, kept := object.WorkloadOf(obj); kept && key.IsCore("Pod") && s.Objects[workload] != nil {
			// Only the workload shows whether its own name was generated.
			alias.Name = n.Alias(s.Objects[workload]).Name + "-*"
		}
		byAlias[alias] = append(byAlias[alias], entry{obj, n.withKeysAliased(alias, flatten(obj, normalize)), normalize})
	}
	v := view{s.Origin, map[object.Key]entry{}, s.Objects}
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
	if alias, kept := n.podAlias(obj); kept {
		return alias
	}
	key := object.KeyOf(obj)
	if prefix := obj.GetGenerateName(); prefix != "" {
		key.Name = prefix + "*"
		return key
	}
	return n.aliasOfKey(key)
}

func (n Noise) aliasOfKey(key object.Key) object.Key {
	for _, pattern := range n.names {
		if pattern.covers(key) {
			return pattern.Alias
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
			all[pattern.Prefix+strings.Repeat("*", i+1)+pattern.Suffix] = all[path]
			delete(all, path)
		}
	}
	return all
}

var uidPattern = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

func (n Noise) normalizer(s State) func(string) value {
	names, ips := n.podNames(s)
	uids := map[string]string{}
	for _, obj := range s.Origin.Deleted {
		uids[string(obj.GetUID())] = fmt.Sprintf("<former UID of %s>", n.Alias(obj))
	}
	for _, key := range s.Keys() {
		obj := s.Objects[key]
		alias := n.Alias(obj)
		if alias != key {
			names = append(names, []string{key.Name, alias.Name})
		}
		uids[string(obj.GetUID())] = fmt.Sprintf("<UID of %s>", alias)
	}
	// Of db-1 and db-10, the longer must be tried first.
	slices.SortStableFunc(names, func(a, b []string) int { return len(b[0]) - len(a[0]) })
	aliases := strings.NewReplacer(slices.Concat(names...)...)
	nameIn := func(names map[string]string) func(string) string {
		return func(text string) string { return cmp.Or(names[text], text) }
	}
	return func(raw string) value {
		named := aliases.Replace(raw)
		if strings.Count(named, "-") >= 4 {
			named = uidPattern.ReplaceAllStringFunc(named, nameIn(uids))
		}
		if len(ips) > 0 && len(named) >= len("1.1.1.1") {
			named = address.ReplaceAllStringFunc(named, nameIn(ips))
		}
		return value{raw: raw, named: named, timeless: s.Origin.withoutTimes(named)}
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
