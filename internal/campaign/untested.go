package campaign

import (
	"maps"
	"regexp"
	"slices"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/trace"
)

// maxUntested bounds each list, since a command may hold something new in every run.
const maxUntested = 100

// untested gathers, from all runs, where the controller got no true answer. The campaign's lock guards it.
type untested struct{ commands, connections map[string]bool }

var simulatedPodIP = regexp.MustCompile(`\b198\.18\.\d+\.\d+`)

func (u *untested) learn(seen *judge.Observation) {
	for _, command := range seen.DefaultCommands {
		remember(&u.commands, command)
	}
	for _, e := range seen.Events {
		if e.Type == trace.Connection {
			remember(&u.connections, e.Text)
		}
	}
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
}
