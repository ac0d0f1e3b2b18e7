package install

import (
	"regexp"

	"github.com/reconverge/reconverge/internal/model/object"
)

// placeholder matches ${NAME}, ${NAME:=default} and ${NAME:-default}, which clusterctl and envsubst fill in.
var placeholder = regexp.MustCompile(`\$\{([A-Za-z_]\w*)(:?[=-]([^${}]*))?\}`)

// fillPlaceholders gives those in the containers' arguments and variables their defaults.
func (n *normalizer) fillPlaceholders() {
	for i, obj := range n.Install {
		if !obj.Key().IsKind(deploymentKind) {
			continue
		}
		n.Install[i] = changed(obj, func(fields map[string]any) {
			for _, container := range object.Items(fields, "spec", "template", "spec", "containers") {
				n.fillContainer(container, obj.Key())
			}
		})
	}
}

func (n *normalizer) fillContainer(container map[string]any, of object.Key) {
	variables := object.Items(container, "env")
	fill := func(value any) any {
		text, isText := value.(string)
		if !isText {
			return value
		}
		return placeholder.ReplaceAllStringFunc(text, func(found string) string {
			switch match := placeholder.FindStringSubmatch(found); {
			case match[2] != "" && object.Find(variables, "name", match[1]) == nil:
				n.note(false, "the placeholder %s of %s gets its default", match[1], of)
				return match[3]
			case object.Find(variables, "name", match[1]) == nil:
				n.note(true, "the placeholder %s of %s has no default, and stays as it is written", match[1], of)
			}
			return found
		})
	}
	args := object.Field[[]any](container, "args")
	for i, arg := range args {
		args[i] = fill(arg)
	}
	for _, variable := range variables {
		if value, has := variable["value"]; has {
			variable["value"] = fill(value)
		}
	}
}
