package object

import (
	"encoding/json"
	"regexp"
)

// MayBeTime matches a timestamp, or a number that is long enough for a Unix time.
var MayBeTime = regexp.MustCompile(`\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z| ?[+-]\d\d:?\d\d( [A-Z]{3,4})?( m=\+[\d.]+)?)?|\b\d{10}(\d{3}){0,3}(\.\d+)?\b`)

// TimesIn returns whatever looks like a time, anywhere in a JSON value.
func TimesIn(value any) []string {
	text, _ := json.Marshal(value)
	return MayBeTime.FindAllString(string(text), -1)
}
