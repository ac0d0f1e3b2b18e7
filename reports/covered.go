package reports

import (
	"fmt"
	"path"

	"github.com/reconverge/reconverge/internal/model/result"
)

// measure is a row of the table of what was covered.
type measure struct {
	Name string
	result.Coverage
}

// covered is that table: the families of runs, and then what they reached. It is empty where the summary says all.
func covered(r *result.Report) (rows []measure) {
	if showsCoverage(r) {
		for _, family := range r.Coverage {
			rows = append(rows, measure{"Runs: " + familyName(family.Family), family})
		}
	}
	return append(rows, reached(r)...)
}

func reached(r *result.Report) (rows []measure) {
	add := func(name string, done, of int) {
		if of > 0 {
			rows = append(rows, measure{name, result.Coverage{Done: done, Planned: of}})
		}
	}
	var edited, fields int
	for _, sample := range r.Edits {
		edited, fields = edited+sample.Edited, fields+sample.Fields
	}
	add("Spec fields edited", edited, fields)
	if untouched := len(writesWithNoFault(r)); showsCoverage(r) || untouched < len(r.Writes) {
		add("Writes with a fault injected", len(r.Writes)-untouched, len(r.Writes))
	}
	add("Permissions used", r.Rights-len(r.UnusedRights), r.Rights)
	if r.Code != nil {
		add("Functions reached", r.Code.Functions-len(r.Code.Unreached), r.Code.Functions)
	}
	return rows
}

func writesWithNoFault(r *result.Report) (requests []string) {
	for _, write := range r.Writes {
		if !write.Struck {
			requests = append(requests, write.Request)
		}
	}
	return requests
}

func unreachedFunctions(r *result.Report) (names []string) {
	if r.Code != nil {
		for _, f := range r.Code.Unreached {
			names = append(names, fmt.Sprintf("%s (%s)", f.Name, path.Join(path.Base(path.Dir(f.Place)), path.Base(f.Place))))
		}
	}
	return names
}
