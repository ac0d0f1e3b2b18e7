package redact

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/object"
)

// LearnSettings adds the leaves of a chart's values: all, as if each were a variable, or else those that look secret.
// chart is the text of the chart's own files. A word that it has is one of its choices, and no secret.
func (v Values) LearnSettings(values map[string]any, all bool, chart string) {
	found := Values{}
	found.learnTree("", values, all)
	for value, level := range found {
		switch {
		case level == ordinary && isName(value) && hasWord(chart, value):
		case level == ordinary:
			v[value] = max(v[value], assigned)
		default:
			v[value] = max(v[value], level)
		}
	}
}

func hasWord(text, word string) bool {
	return regexp.MustCompile(`\b` + regexp.QuoteMeta(word) + `\b`).MatchString(text)
}

func (v Values) learnTree(key string, value any, all bool) {
	switch value := value.(type) {
	case nil, bool:
	case map[string]any:
		for name, member := range value {
			// As in a container's env, where a sibling says what the value is.
			if sibling, ok := value["name"].(string); ok && name == "value" {
				name = sibling
			} else if name == "value" {
				name = key
			}
			// A block such as credentials has secrets under any name.
			v.learnTree(name, member, all || isCredentialKey(key) && !referenceKey.MatchString(name))
		}
	case float64:
		v.learnTree(key, strconv.FormatFloat(value, 'f', -1, 64), all)
	case []any:
		for _, item := range value {
			v.learnTree(key, item, all)
		}
	default:
		text := fmt.Sprint(value)
		if v.learnURLs(key, text, true); all {
			v.LearnVariable(key, text)
		} else {
			v.learnSetting(key, text)
		}
	}
}

// LearnContainers adds what looks secret in the environment and the arguments of a workload's containers.
func (v Values) LearnContainers(obj *unstructured.Unstructured) {
	for _, container := range object.Items(obj.Object, "spec", "template", "spec", "containers") {
		for _, variable := range object.Items(container, "env") {
			v.learnSetting(object.Field[string](variable, "name"), object.Field[string](variable, "value"))
		}
		flag := ""
		for _, item := range object.Field[[]any](container, "args") {
			arg, _ := item.(string)
			if name, value, assigns := strings.Cut(arg, "="); assigns {
				v.learnSetting(name, value)
			} else if !strings.HasPrefix(arg, "-") {
				v.learnSetting(flag, arg)
			}
			if flag = ""; strings.HasPrefix(arg, "-") && !strings.Contains(arg, "=") {
				flag = arg
			}
		}
	}
}

var (
	longRun    = regexp.MustCompile(`[A-Za-z0-9]{16,}`)
	identifier = regexp.MustCompile(`^[a-z]+$|^[a-z]*([A-Z]+[a-z]{2,})+[A-Z]{0,5}$`)
	uuid       = regexp.MustCompile(`(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	apiVersion = regexp.MustCompile(`^v\d+(alpha|beta)\d+$`)
	urlInText  = regexp.MustCompile(`[a-z][a-z0-9+.-]*://[^\s/?#"']+([/?#][^\s"']*)?`)
)

// looksRandom is stricter than isOpaque, which v1alpha1 would meet.
func looksRandom(value string) bool {
	return uuid.MatchString(value) || slices.ContainsFunc(longRun.FindAllString(value, -1), func(run string) bool {
		return !identifier.MatchString(run) && !isNamePart(run)
	})
}

// learnURLs adds what follows the host in each URL, which for a webhook or a signed link is the credential.
// Unless all are wanted, it spares those that are made of plain words.
func (v Values) learnURLs(key, text string, all bool) {
	isDelimiter := func(r rune) bool { return strings.ContainsRune("/?#&=", r) }
	for _, match := range urlInText.FindAllStringSubmatch(text, -1) {
		isHook := strings.Contains(strings.ToLower(key+match[0]), "hook")
		parts := strings.FieldsFunc(match[1], isDelimiter)
		if !all && !isHook && !slices.ContainsFunc(parts, looksRandom) {
			continue
		}
		// Short words, such as services, are in any report.
		for _, part := range append(parts, match[1]) {
			if len(part) >= minFragment || len(part) >= shortWord && !isName(part) && !apiVersion.MatchString(part) {
				v[part] = max(v[part], ordinary)
			}
		}
		if isHook && len(parts) > 0 {
			v[match[0]] = max(v[match[0]], ordinary)
		}
	}
}

// learnSetting spares what reports must be able to show: images, paths, and names such as that of a Secret.
func (v Values) learnSetting(key, value string) {
	switch {
	case strings.HasPrefix(value, "$(") || strings.HasPrefix(value, "/") && !looksRandom(value) || strings.Contains(strings.ToLower(key), "image"):
	case isCredentialKey(key), looksRandom(value):
		v.add(key, value, 0)
	default:
		v.learnURLs(key, value, false)
		for _, match := range assignment.FindAllStringSubmatch(value, -1) {
			if isCredentialKey(match[1]) && strings.Contains(value, "\n") {
				v.add(match[1], strings.Trim(match[2], "\"'\r"), 1)
			}
		}
		for _, match := range urlPassword.FindAllStringSubmatch(value, -1) {
			v.addEscaped("password", match[1], 1)
		}
		for _, match := range parameter.FindAllStringSubmatch(value, -1) {
			if isCredentialKey(match[1]) {
				v.addEscaped(match[1], strings.Trim(match[2], `"'`), 1)
			}
		}
	}
}
