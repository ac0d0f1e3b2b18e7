package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/reconverge/reconverge/internal/model/install"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/webhook"
)

// describeInstall says what was understood of an install, a line for each topic. Of the variables it gives only the names.
func describeInstall(spec scenario.Spec) ([]string, error) {
	lines, err := describeContainer(spec, scenario.Program{ServiceAccount: spec.Subject.ServiceAccount})
	for _, program := range spec.Controllers {
		if program.Container != "" && len(lines) > 0 && err == nil {
			var more []string
			more, err = describeContainer(spec, program)
			lines = append(lines, more...)
		}
	}
	return lines, err
}

// describeContainer takes a program with no name for the controller under test.
func describeContainer(spec scenario.Spec, program scenario.Program) ([]string, error) {
	pod, err := install.PodOf(spec, program.Container)
	if pod == nil {
		return nil, err
	}
	launch, err := pod.Launch(install.Node{}, 0)
	if err != nil {
		return nil, err
	}
	var variables, volumes []string
	for _, entry := range launch.Env {
		name, _, _ := strings.Cut(entry, "=")
		variables = append(variables, name)
	}
	for _, mount := range launch.Mounts {
		volumes = append(volumes, fmt.Sprintf("%s at %s", mount.Name, mount.MountPath))
	}
	lead, hooks := "", install.WebhookNames(spec, pod)
	if program.Name != "" {
		lead, spec = "     for "+program.Name+", ", scenario.Spec{}
	}
	lines := []string{fmt.Sprintf("%sthe container %s in %s (%s)", lead, pod, pod.Deployment.Namespace, pod.Deployment.Source)}
	for _, row := range [][2]string{
		{"service account", cmp.Or(program.ServiceAccount, pod.ServiceAccount())},
		{"COMMAND stands for", cmp.Or(shellescape.QuoteCommand(pod.Container.Command), "the image's entry point")},
		{"arguments", shellescape.QuoteCommand(pod.Container.Args)},
		{"variables", strings.Join(variables, ", ")},
		{"volumes", strings.Join(volumes, ", ")},
		{fmt.Sprint("webhooks on port ", cmp.Or(pod.WebhookPort, webhook.DefaultPort)), strings.Join(hooks, ", ")},
		{"objects", census(slices.Concat(spec.CRDs, spec.Install))},
	} {
		if row[1] != "" {
			lines = append(lines, "       "+row[0]+": "+row[1])
		}
	}
	return lines, nil
}

func census(objects scenario.Objects) string {
	counts := map[string]int{}
	for _, obj := range objects {
		counts[obj.GetKind()]++
	}
	var parts []string
	for _, kind := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprint(kind, " ", counts[kind]))
	}
	return strings.Join(parts, ", ")
}
