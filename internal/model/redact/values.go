package redact

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"regexp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/object"
)

const (
	// Shorter values occur in any text by chance, so masking them would show what they are.
	minLength = 4
	// shortWord is the length below which a word is likely to occur in other words, and in any configuration file.
	shortWord = 8
	// maxNesting bounds the search for documents inside documents.
	maxNesting = 4
)

// sensitivity is how surely a value is secret.
type sensitivity int

const (
	// line is one line of a longer value: output is recorded line by line.
	line sensitivity = iota + 1
	ordinary
	// assigned is a chart's value. The objects that are rendered from it do not make it public.
	assigned
	// credential is a value whose key calls it a password, a token or the like.
	credential
)

// Values is a set of secret values, and of the parts of them that a program may print on their own.
type Values map[string]sensitivity

// Learn adds the values of obj, if it is a Secret.
func (v Values) Learn(obj *unstructured.Unstructured) {
	if obj != nil && object.KeyOf(obj).IsCore("Secret") {
		v.LearnData(obj.Object)
	}
}

// LearnData adds the values in the content of a Secret, or in a patch or an expectation of one.
func (v Values) LearnData(content map[string]any) {
	for _, field := range []string{"data", "stringData"} {
		entries, _ := content[field].(map[string]any)
		for key, entry := range entries {
			value, _ := entry.(string)
			if decoded, err := base64.StdEncoding.DecodeString(value); err == nil && field == "data" {
				value = string(decoded)
			}
			v.add(key, value, 0)
		}
	}
}

// LearnPatch adds the value that one operation of a JSON patch gives a Secret.
func (v Values) LearnPatch(path string, value any) {
	field, key, isEntry := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	if isEntry {
		value = map[string]any{key: value}
	}
	v.LearnData(map[string]any{field: value})
}

var (
	placeholder = regexp.MustCompile(`\{(port|webhookPort|kubeconfig|[a-zA-Z]+Dir|external:[^{}]*)\}`)
	urlPassword = regexp.MustCompile(`(?:://|^)[^\s:/@]*:([^\s/]\S*)@`)
	urlUser     = regexp.MustCompile(`://([^\s:/@]+)@`)
	assignment  = regexp.MustCompile(`(?m)^[ \t]*(?:export )?([\w.-]+)[ \t]*[=:][ \t]*(.+)$`)
	parameter   = regexp.MustCompile(`([\w.-]+)=("[^"]*"|'[^']*'|[^\s&;]+)`)
	scheme      = regexp.MustCompile(`^(?i:bearer|basic|token) (\S+)$`)
)

// LearnVariable adds the value of an environment variable. The placeholders in it are no part of the secret.
func (v Values) LearnVariable(name, value string) {
	for _, piece := range placeholder.Split(value, -1) {
		if piece == value || isCredentialKey(name) || isOpaque(piece) {
			v.add(name, piece, 0)
		} else {
			v.addParts(name, piece, 1)
		}
	}
}

func (v Values) add(key, value string, depth int) {
	if inner, packed := object.Gunzip(strings.NewReader(value)); packed && depth < maxNesting && v[strings.TrimSpace(value)] == 0 {
		v.add(key, inner, depth+1)
	}
	value = strings.TrimSpace(value)
	level := ordinary
	if isCredentialKey(key) {
		level = credential
	}
	switch {
	case len(value) < minLength || isCommon(value) || v[value] >= level:
		return
	case level == ordinary && isSetting(value):
		return
	case level == ordinary && depth > 0 && len(value) < shortWord && isWords(value) && !isUserKey(key):
		return
	}
	v[value] = level
	if depth < maxNesting && utf8.ValidString(value) {
		v.addParts(key, value, depth+1)
	}
}

func (v Values) addParts(key, value string, depth int) {
	if strings.Contains(value, "\n") {
		for text := range strings.Lines(value) {
			text = strings.TrimSpace(text)
			if len(text) >= minLength && !strings.HasSuffix(text, ":") && !isCommon(text) && !isSetting(text) {
				v[text] = max(v[text], line)
			}
		}
	}
	for _, match := range urlPassword.FindAllStringSubmatch(value, -1) {
		v.addEscaped("password", match[1], depth)
	}
	for _, match := range urlUser.FindAllStringSubmatch(value, -1) {
		v.addEscaped("user", match[1], depth)
	}
	if match := scheme.FindStringSubmatch(value); match != nil {
		v.add("token", match[1], depth)
	}
	// Basic authentication, as in the auth field of a Docker configuration.
	if decoded, err := base64.StdEncoding.DecodeString(value); err == nil && isPrintable(string(decoded)) {
		v.add(key, string(decoded), depth)
	}
	if _, password, found := strings.Cut(value, ":"); found && isCredentialKey(key) && !strings.ContainsAny(value, " \n\"") && !strings.HasPrefix(password, "//") {
		v.add(key, password, depth)
	}
	if v.addDocument(key, value, depth) && json.Valid([]byte(value)) {
		return
	}
	for _, match := range assignment.FindAllStringSubmatch(value, -1) {
		if !strings.HasPrefix(match[2], "//") {
			v.add(match[1], strings.Trim(match[2], "\"'\r"), depth)
		}
	}
	for _, match := range parameter.FindAllStringSubmatch(value, -1) {
		v.addEscaped(match[1], strings.Trim(match[2], `"'`), depth)
	}
}

func (v Values) addEscaped(key, value string, depth int) {
	v.add(key, value, depth)
	if plain, err := url.PathUnescape(value); err == nil {
		v.add(key, plain, depth)
	}
}

// addDocument adds the fields of a JSON or YAML document, and reports whether the text is one.
func (v Values) addDocument(key, text string, depth int) (found bool) {
	if !strings.ContainsAny(text, ":[") {
		return false
	}
	// YAML reads all of JSON but for some escapes, which this spells anew.
	var decoded any
	decoder := json.NewDecoder(strings.NewReader(text))
	if decoder.UseNumber(); json.Valid([]byte(text)) && decoder.Decode(&decoded) == nil {
		if plain, err := json.Marshal(decoded); err == nil {
			text = string(plain)
		}
	}
	var visit func(key string, n *yaml.Node)
	visit = func(key string, n *yaml.Node) {
		if n.Kind == yaml.ScalarNode {
			v.add(key, n.Value, depth)
		}
		for i, child := range n.Content {
			if n.Kind != yaml.MappingNode {
				visit(key, child)
			} else if i%2 == 1 {
				visit(n.Content[i-1].Value, child)
			}
		}
	}
	for documents := yaml.NewDecoder(strings.NewReader(text)); ; {
		var doc yaml.Node
		if documents.Decode(&doc) != nil {
			return found
		}
		if len(doc.Content) == 1 && doc.Content[0].Kind != yaml.ScalarNode {
			found = true
			visit(key, &doc)
		}
	}
}
