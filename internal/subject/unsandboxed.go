package subject

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/reconverge/reconverge/internal/model/install"
)

var (
	electionFlag = regexp.MustCompile(`^(--?(?:enable-)?leader-elect(?:ion)?)(=true)?$`)
	anyInterface = regexp.MustCompile(`(^|=)(?:0\.0\.0\.0)?:([1-9]\d*)$`)
)

// withoutSandbox fits a container's arguments and variables to a plain process, as far as their text shows how.
func (p *process) withoutSandbox(launch install.Launch, mounts map[string]string) (_ install.Launch, err error) {
	fit := func(text string) string {
		if match := anyInterface.FindStringSubmatch(text); match != nil && err == nil {
			address := []string{"127.0.0.1:{port}"}
			if match[2] == strconv.Itoa(p.Pod.WebhookPort) && p.WebhookPort != 0 {
				address[0] = "127.0.0.1:" + strconv.Itoa(p.WebhookPort)
			}
			address, err = expand(address, nil)
			return strings.TrimSuffix(text, match[0]) + match[1] + address[0]
		}
		return relocate(text, mounts)
	}
	for i, arg := range launch.Args {
		// Outside a Pod, controller-runtime cannot tell which namespace the Lease is in.
		if len(p.replicas) == 1 && (i+1 == len(launch.Args) || strings.HasPrefix(launch.Args[i+1], "-")) {
			arg = electionFlag.ReplaceAllString(arg, "$1=false")
		}
		launch.Args[i] = fit(arg)
	}
	for i, entry := range launch.Env {
		launch.Env[i] = fit(entry)
	}
	return launch, err
}

// relocate changes a value that is a path in a volume to where that is on disk.
func relocate(text string, mounts map[string]string) string {
	name, value := "", text
	if before, after, assigns := strings.Cut(text, "="); assigns {
		name, value = before+"=", after
	}
	for _, path := range slices.Backward(slices.Sorted(maps.Keys(mounts))) {
		if isWithin(value, path) {
			return name + mounts[path] + value[len(path):]
		}
	}
	return text
}
