package reports_test

import (
	"reflect"
	"strings"

	"github.com/reconverge/reconverge/internal/model/result"
)

const (
	markup   = `"'></style></title></pre><script class=injected></script><img class=injected src=x>]]>&amp;`
	controls = "\x1b[2J\x1b]0;title\a\r\x00\x7f\u009b\u202e\xff"
)

// hostile is the sample with markup and control characters after every text.
func hostile() *result.Report {
	r := titled()
	spoil(reflect.ValueOf(r).Elem())
	r.Findings[0].Replay = "replays/a'b \"#?<i class=injected>\x1b.yaml"
	r.Findings[1].ReplayFile = []byte("kind: |\n  " + markup)
	r.Findings[1].Message += strings.Repeat("x", 500)
	return r
}

func spoil(v reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		if v.Len() > 0 && (v.Type().Name() == "string" || v.Type().Name() == "Class") && !strings.HasPrefix(v.String(), "replays/") {
			v.SetString(strings.TrimSuffix(v.String(), markup+controls) + markup + controls)
		}
	case reflect.Pointer:
		spoil(v.Elem())
	case reflect.Slice:
		for i := range v.Len() {
			spoil(v.Index(i))
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() {
				spoil(value)
			}
		}
	}
}

// unsafeCharacter matches what could steer a terminal, or hide or reorder text.
const unsafeCharacter = `[\x00-\x08\x0b-\x1f\x7f-\x{9f}\x{202e}]`
