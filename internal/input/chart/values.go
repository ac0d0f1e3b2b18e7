package chart

import (
	"encoding/json"
	"errors"
	"strings"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/strvals"

	"github.com/reconverge/reconverge/internal/input/yamltree"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// Values merges the files of --values and then the assignments of --set, as Helm does. Its errors quote no value.
func Values(files, assignments []string) (map[string]any, error) {
	values := map[string]any{}
	for _, file := range files {
		documents, err := yamltree.ReadFile(file)
		if err != nil {
			return nil, located(err)
		}
		for _, document := range documents {
			if document.Kind != yamltree.Map {
				return nil, located(document.Errorf("a file of values must be a map, but it is %s", document.Shape()))
			}
			// To Helm every number in a file is a float64.
			var more map[string]any
			text, err := json.Marshal(document.Plain())
			if err = errors.Join(err, json.Unmarshal(text, &more)); err != nil {
				return nil, located(document.Errorf("the values hold a number that JSON cannot"))
			}
			values = loader.MergeMaps(values, more)
		}
	}
	for i, assignment := range assignments {
		if strvals.ParseInto(assignment, values) != nil || !strings.Contains(assignment, "=") {
			return nil, scenario.Source{}.Errorf(`--set number %d is not KEY=VALUE, or does not fit the values before it; write a comma in a value as \,`, i+1)
		}
	}
	return values, nil
}

func located(err error) error {
	if e, ok := errors.AsType[*yamltree.Error](err); ok {
		return &scenario.Error{Source: scenario.Source{File: e.File, Line: e.Line}, Err: e.Err}
	}
	return err
}
