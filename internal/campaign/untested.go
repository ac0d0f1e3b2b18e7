package campaign

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/rights"
	"github.com/reconverge/reconverge/internal/model/trace"
)

// maxUntested bounds each list, since a command may hold something new in every run.
const maxUntested = 100

// untested gathers, from all runs, where the controller got no true answer, and which of its rights it never needed. The campaign's lock guards it.
type untested struct {
	commands, connections, standIns map[string]bool
	granted, used                   []rights.Right
	// struck says of each sort of write whether a fault has hit it.
	struck map[string]bool
	// updated has the objects that it has changed after their creation.
	updated map[object.Key]bool
}

var simulatedPodIP = regexp.MustCompile(`\b198\.18\.\d+\.\d+`)

func (u *untested) learn(seen *judge.Observation) {
	u.granted, u.used = rights.Sorted(slices.Concat(u.granted, seen.GrantedRights)), rights.Sorted(slices.Concat(u.used, seen.UsedRights))
	for _, command := range seen.DefaultCommands {
		remember(&u.commands, command)
	}
	for _, kind := range seen.StoodIn {
		remember(&u.standIns, kind)
	}
	for _, e := range seen.Events {
		if e.Type == trace.Connection {
			remember(&u.connections, e.Text)
		}
		if e.Type == trace.Change && e.Verb == "updated" && e.Actor == trace.ByController {
			if u.updated == nil {
				u.updated = map[object.Key]bool{}
			}
			u.updated[e.Object] = true
		}
		if e.IsWrite() && !e.DryRun && !e.Object.IsBookkeeping() {
			u.noteWrite(e)
		}
	}
}

func (u *untested) noteWrite(e trace.Event) {
	if u.struck == nil {
		u.struck = map[string]bool{}
	}
	request := e.Verb + " " + path.Join(cmp.Or(e.External, e.Object.Kind), e.Subresource)
	u.struck[request] = u.struck[request] || e.Injected
}

func remember(set *map[string]bool, text string) {
	if *set == nil {
		*set = map[string]bool{}
	}
	if len(*set) < maxUntested {
		(*set)[simulatedPodIP.ReplaceAllString(text, "198.18.*")] = true
	}
}

func (u *untested) addTo(report *result.Report) {
	report.DefaultCommands, report.RefusedConnections = slices.Sorted(maps.Keys(u.commands)), slices.Sorted(maps.Keys(u.connections))
	report.StandIns = slices.Sorted(maps.Keys(u.standIns))
	for _, request := range slices.Sorted(maps.Keys(u.struck)) {
		report.Writes = append(report.Writes, result.Write{Request: request, Struck: u.struck[request]})
	}
	report.Rights = len(rights.Unused(u.granted, nil))
	for _, right := range rights.Unused(u.granted, u.used) {
		report.UnusedRights = append(report.UnusedRights, right.String())
	}
}
