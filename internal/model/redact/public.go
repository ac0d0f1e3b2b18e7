package redact

import (
	"cmp"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/object"
)

// prominence is where in the inputs a text occurs.
type prominence int

const (
	// inValue makes a word public unless a Secret calls it a credential.
	inValue prominence = iota + 1
	// inLabel makes any word public.
	inLabel
	// inName makes numbered words public too.
	inName
)

// public is the text of the inputs that are not secret.
type public struct {
	texts map[string]prominence
	// found remembers the best place of each value that was looked for.
	found map[string]prominence
}

// Command declares the words of a command public, but for the values of flags such as --password.
func (m *Masker) Command(args []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for i, arg := range args {
		flag, value, _ := strings.Cut(arg, "=")
		switch {
		case i == 0:
			m.public.add(arg, inLabel)
		case strings.HasPrefix(arg, "-") || value != "":
			m.public.add(flag, inValue)
			m.public.addValue(flag, value)
		case strings.HasPrefix(args[i-1], "-") && !strings.Contains(args[i-1], "="):
			m.public.addValue(args[i-1], arg)
		default:
			m.public.addValue("", arg)
		}
	}
}

// Input takes in an object that the user wrote. A Secret's data is secret, and the words of all else are public.
func (m *Masker) Input(obj *unstructured.Unstructured) {
	values := Values{}
	values.Learn(obj)
	m.Add(values)
	key := object.KeyOf(obj)

	m.mu.Lock()
	defer m.mu.Unlock()
	for _, name := range []string{key.Group, key.Kind, key.Namespace, key.Name, cmp.Or(key.Namespace, "default") + "/" + key.Name} {
		m.public.add(name, inName)
	}
	for name, value := range obj.GetLabels() {
		if m.public.add(name, inLabel); !isCredentialKey(name) {
			m.public.add(value, inLabel)
		}
	}
	switch {
	case key.IsCore("Secret"):
	case key.Kind == "CustomResourceDefinition":
		kind, _, _ := unstructured.NestedString(obj.Object, "spec", "names", "kind")
		m.public.add(kind, inName)
	default:
		m.public.addValue("", obj.Object)
	}
}

var credentialInText = regexp.MustCompile(`(?i)(pass|pwd|secret|token|credential|key)\w*["']?\s*[=:].*|[^\s/]*@`)

func (p *public) addValue(key string, value any) {
	if isCredentialKey(key) {
		if _, isMap := value.(map[string]any); !isMap {
			return
		}
	}
	switch value := value.(type) {
	case string:
		if strings.ContainsAny(value, "=:@") {
			value = credentialInText.ReplaceAllString(value, " ")
		}
		p.add(value, inValue)
	case []any:
		for _, item := range value {
			p.addValue(key, item)
		}
	case map[string]any:
		for name, member := range value {
			p.add(name, inValue)
			// As in a container's env, where a sibling says what the value is.
			if name == "value" {
				sibling, _ := value["name"].(string)
				name = sibling + " " + key
			}
			p.addValue(name, member)
		}
	}
}

func (p *public) add(text string, place prominence) {
	if len(text) < minLength || p.texts[text] >= place {
		return
	}
	if p.texts == nil {
		p.texts = map[string]prominence{}
	}
	p.texts[text], p.found = place, nil
}

// has reports whether a value, or a fragment of one, is no secret after all.
func (p *public) has(value string, level sensitivity) bool {
	switch {
	case !isName(value):
		return false
	case !isWords(value):
		return p.place(value) >= inName
	case level >= assigned:
		return p.place(value) >= inLabel
	}
	return p.place(value) >= inValue
}

func (p *public) place(value string) prominence {
	best, known := p.found[value]
	if known {
		return best
	}
	lower := strings.ToLower(value)
	for text, place := range p.texts {
		if place > best && strings.Contains(strings.ToLower(text), lower) {
			best = place
		}
	}
	if p.found == nil {
		p.found = map[string]prominence{}
	}
	p.found[value] = best
	return best
}
