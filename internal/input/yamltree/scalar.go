package yamltree

import (
	"bytes"
	"math"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// oldBooleans are text in YAML 1.2, but kubectl reads YAML 1.1.
var oldBooleans = map[string]bool{
	"y": true, "Y": true, "yes": true, "Yes": true, "YES": true, "on": true, "On": true, "ON": true,
	"n": false, "N": false, "no": false, "No": false, "NO": false, "off": false, "Off": false, "OFF": false,
}

func (n *Node) resolve(in *yaml.Node) error {
	n.Text, n.Value = in.Value, in.Value
	if truth, ok := oldBooleans[in.Value]; ok && (in.Style == 0 || in.Tag == "!!bool") {
		n.Value = truth
		return nil
	}
	if tag := in.ShortTag(); tag == "!!str" || tag == "!!timestamp" || tag == "!!merge" {
		return nil
	}
	var value any
	if in.Decode(&value) != nil {
		return n.Errorf("the value does not fit its !! tag; put text that starts with ! in quotes")
	}
	switch value := value.(type) {
	case int:
		n.Value = int64(value)
	case uint64:
		n.Value = float64(value)
	case float64:
		if math.IsInf(value, 0) || math.IsNaN(value) {
			return n.Errorf("JSON has no infinity or NaN; put the value in quotes if it is text")
		}
		n.Value = value
		// kubectl goes through JSON, where 1.0 is written as 1.
		if whole, err := strconv.ParseInt(strconv.FormatFloat(value, 'f', -1, 64), 10, 64); err == nil {
			n.Value = whole
		}
	case string:
		n.Text, n.Value = value, value
	default:
		n.Value = value
	}
	return nil
}

type position struct{ line, column int }

// findBangs returns where a lone ! stands. The parser drops it without a trace,
// which would turn the expression `! ready` into its opposite.
func findBangs(data []byte) map[position]bool {
	bangs := map[position]bool{}
	at := position{}
	for line := range bytes.Lines(data) {
		at.line++
		if !bytes.Contains(line, []byte("! ")) {
			continue
		}
		at.column = 0
		for i := range string(line) {
			if at.column++; bytes.HasPrefix(line[i:], []byte("! ")) {
				bangs[at] = true
			}
		}
	}
	return bangs
}
