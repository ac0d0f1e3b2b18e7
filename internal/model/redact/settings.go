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
func (v Values) LearnSettings(key string, value any, all bool) {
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
			v.LearnSettings(name, member, all)
		}
	case float64:
		v.LearnSettings(key, strconv.FormatFloat(value, 'f', -1, 64), all)
	case []any:
		for _, item := range value {
			v.LearnSettings(key, item, all)
		}
	default:
		if all {
			v.LearnVariable(key, fmt.Sprint(value))
		} else {
			v.learnSetting(key, fmt.Sprint(value))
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

var longRun = regexp.MustCompile(`[A-Za-z0-9]{16,}`)

// looksRandom is stricter than isOpaque, which v1alpha1 would meet.
func looksRandom(value string) bool {
	return slices.ContainsFunc(longRun.FindAllString(value, -1), func(run string) bool { return strings.ContainsAny(run, "0123456789") && !isNamePart(run) })
}

// learnSetting spares what reports must be able to show: images, paths, and names such as that of a Secret.
func (v Values) learnSetting(key, value string) {
	switch {
	case strings.HasPrefix(value, "$(") || strings.HasPrefix(value, "/") && !looksRandom(value) || strings.Contains(strings.ToLower(key), "image"):
	case isCredentialKey(key), looksRandom(value):
		v.add(key, value, 0)
	default:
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
