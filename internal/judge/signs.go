package judge

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/object"
)

// Operators that have no conditions say how far they are in a word or a switch, in any case of letters.
// A word that is in neither list says nothing.
var (
	goodWord = regexp.MustCompile(`(?i)ready|running|serving|active|available|succe|complete|healthy|finished|` +
		`(deploy|install|appli|reconcil|sync|provision|establish|issu|connect|configur|publish)ed|` +
		`^(ok|up|done|green|bound|normal|online)$`)
	badWord = regexp.MustCompile(`(?i)^(not|un|in|dis)[_-]?(known|ready|found|avail|run|sync|healthy|reach|active|valid|complete|connect)|` +
		`fail|error|degraded|stalled|blocked|denied|rejected|broken|backoff|crash|abort|missing|timed?out|progress|` +
		`(pend|wait|creat|provision|initiali[sz]|reconcil|start|updat|deploy|install|retry|connect|sync)ing|` +
		`^(red|down|dead|lost|offline|new|queued|init)$`)
	switchFields = []string{"ready", "available", "healthy", "synced", "reconciled", "succeeded", "success", "ok"}
	errorFields  = []string{"error", "errorMessage", "failureMessage"}
)

func allSigns(obj *unstructured.Unstructured) []object.Condition {
	return append(object.Conditions(obj), otherSigns(obj)...)
}

// otherSigns gives what else a status says as conditions: a phase as a true one of that type, a switch such as
// status.ready as one of its name, and an error as one of the type "error".
func otherSigns(obj *unstructured.Unstructured) (signs []object.Condition) {
	status := object.Field[map[string]any](obj.Object, "status")
	message := object.Field[string](status, "message")
	for _, name := range append(slices.Clip(phaseFields), "status", "health") {
		if word, _ := status[name].(string); word != "" {
			signs = append(signs, object.Condition{Type: strings.ReplaceAll(word, " ", ""), Status: "True", Message: message})
		}
	}
	for _, name := range switchFields {
		if value := map[string]string{"true": "True", "false": "False"}[strings.ToLower(fmt.Sprint(status[name]))]; value != "" {
			signs = append(signs, object.Condition{Type: name, Status: value, Message: message})
		}
	}
	for _, name := range errorFields {
		if text, _ := status[name].(string); text != "" {
			signs = append(signs, object.Condition{Type: "error", Status: "True", Message: text})
		}
	}
	return signs
}

func isBadSign(c object.Condition) bool { return c.Status == "False" || badWord.MatchString(c.Type) }

func isGoodSign(c object.Condition) bool { return !isBadSign(c) && goodWord.MatchString(c.Type) }
