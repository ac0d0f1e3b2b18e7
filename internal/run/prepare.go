package run

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/reconverge/reconverge/internal/model/install"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/subject"
	"github.com/reconverge/reconverge/internal/subject/sandbox"
)

// Prepared is a spec that is ready to be planned.
type Prepared struct {
	Spec scenario.Spec
	// Manifests are those that are not the install's.
	Manifests scenario.Objects
	// Namespace is where those have gone that name none. Default: default.
	Namespace string
	// Notes say where the runs will differ from a real install.
	Notes []install.Note
}

// Prepare works out a spec's install and sandbox, once and before anything starts. manifests are those to explore with, if any.
// It changes nothing the second time. Any error is a [*scenario.Error].
func Prepare(launcher subject.Launcher, spec scenario.Spec, manifests scenario.Objects) (p Prepared, err error) {
	spec, p.Manifests = install.Share(spec, manifests)
	if p.Spec, p.Notes, err = install.Normalize(spec); err != nil {
		return p, err
	}
	p.Namespace = install.SampleNamespace(p.Spec, p.Manifests)
	p.Manifests = install.InNamespace(p.Manifests, p.Spec.CRDs, p.Namespace)
	p.Spec.Given = install.InNamespace(p.Spec.Given, p.Spec.CRDs, p.Namespace)
	p.Notes = append(p.Notes, install.Exemptions(p.Spec, p.Manifests)...)
	command, isProcess := launcher.(subject.Command)
	if !isProcess {
		return p, nil
	}
	warn := func(format string, args ...any) {
		p.Notes = append(p.Notes, install.Note{Text: fmt.Sprintf(format, args...), Warning: true})
	}
	if pod, _ := install.PodOf(p.Spec, ""); pod != nil && len(pod.Container.Command) > max(1, len(command.Args)) {
		warn("COMMAND stands for the whole command of the container %s, which has %d words; add those that the controller needs", pod, len(pod.Container.Command))
	}
	switch wanted := wantedSandbox(spec); {
	case wanted == scenario.SandboxOff:
		if slices.ContainsFunc(spec.Externals, func(e scenario.External) bool { return len(e.Hosts) > 0 }) {
			warn("the hosts of externals lead to them only in a sandbox; give --sandbox")
		}
	case sandbox.Check() == nil:
	case spec.Subject.Sandbox == scenario.SandboxClosed:
		// Whoever asks for it by name may count on it to keep the controller from a real system.
		return p, scenario.Source{}.Errorf("a closed sandbox is asked for, and there is none here (--sandbox=off does without): %w", sandbox.Check())
	default:
		warn("there is no sandbox here, so the controller gets KUBECONFIG and this machine's network, and no files at a Pod's paths: %v", sandbox.Check())
	}
	return p, nil
}

func wantedSandbox(spec scenario.Spec) scenario.Sandbox {
	if len(spec.Install) > 0 {
		return cmp.Or(spec.Subject.Sandbox, scenario.SandboxClosed)
	}
	return cmp.Or(spec.Subject.Sandbox, scenario.SandboxOff)
}

// sandboxOf returns the one that the spec's processes get on this machine.
func sandboxOf(spec scenario.Spec) scenario.Sandbox {
	if wanted := wantedSandbox(spec); wanted == scenario.SandboxOff || spec.Subject.Sandbox == scenario.SandboxClosed || sandbox.Check() == nil {
		return wanted
	}
	return scenario.SandboxOff
}
