package scenario

import (
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/reconverge/reconverge/internal/model/trace"
)

// Subject says how the controller under test is run.
type Subject struct {
	// Replicas is the number of copies, which need leader election. Default: 1.
	Replicas int `json:"replicas,omitempty"`
	// ServiceAccount, as namespace/name, limits the controller to that account's RBAC. Default: the account
	// of its Pod in the install, or with no install, no limit.
	ServiceAccount string `json:"serviceAccount,omitempty"`
	// Quiet is the least silence that counts as idle, for a controller that pauses inside a reconcile.
	Quiet metav1.Duration `json:"quiet,omitzero"`
	// Container is the controller's in the install: its name, its Deployment's, or DEPLOYMENT/CONTAINER. Default: the only one.
	Container string `json:"container,omitempty"`
	// Args, even if empty, take the place of the container's.
	Args *[]string `json:"args,omitempty"`
	// Sandbox says whether programs get a Pod's view of files and network. Default: closed with an install, and otherwise off.
	Sandbox Sandbox `json:"sandbox,omitempty"`
}

// Sandbox says whether programs get a Pod's view of files and network.
type Sandbox string

// The values of Sandbox.
const (
	// SandboxClosed lets a program reach only the API server and the external systems.
	SandboxClosed Sandbox = "closed"
	// SandboxOpen lets its other traffic out.
	SandboxOpen Sandbox = "open"
	// SandboxOff runs it as a plain process.
	SandboxOff Sandbox = "off"
)

// External is a stand-in for a system outside the cluster. It serves HTTP.
type External struct {
	// Name identifies it in faults and expectations. The controller gets its URL
	// in place of {external:NAME} in an argument.
	Name string `json:"name"`
	// Command starts it, in the caller's directory; {port} becomes the loopback port to listen on.
	Command []string `json:"command"`
	// Hosts are the names and addresses that lead to it from a sandbox, each with an optional :PORT. * stands for any characters.
	Hosts  []string `json:"hosts,omitempty"`
	Source Source   `json:"-"`
}

// Program is a further controller, which works on the cluster beside the one under test.
type Program struct {
	// Name stands for it in steps and reports.
	Name string `json:"name"`
	// Command starts it, in the caller's directory, with the placeholders of the controller's own command.
	Command []string `json:"command"`
	// Env adds to its environment.
	Env map[string]string `json:"env,omitempty"`
	// Container is its container in the install, which gives it arguments, environment, volumes and a role. Default: none.
	Container string `json:"container,omitempty"`
	// ServiceAccount, as namespace/name, limits it to that account's RBAC. Default: its container's account, or else no limit.
	ServiceAccount string `json:"serviceAccount,omitempty"`
	Source         Source `json:"-"`
}

// Commands returns those of all the programs that stand around the controller. They share their elements with the spec.
func (s Spec) Commands() (all [][]string) {
	for _, e := range s.Externals {
		all = append(all, e.Command)
	}
	for _, p := range s.Controllers {
		all = append(all, p.Command)
	}
	for _, c := range s.PodCommands {
		all = append(all, c.Program)
	}
	for _, l := range s.PodLogs {
		all = append(all, l.Program)
	}
	return slices.DeleteFunc(all, func(command []string) bool { return len(command) == 0 })
}

var (
	programName    = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]*$`)
	serviceAccount = regexp.MustCompile(`^[a-z0-9-]+/[a-z0-9.-]+$`)
	hostPattern    = regexp.MustCompile(`^[A-Za-z0-9*._-]+(:[0-9]{1,5})?$`)
)

// IsNamespace reports whether a namespace can have a name.
func IsNamespace(name string) bool { return len(validation.IsDNS1123Label(name)) == 0 }

func (v *validator) programs(spec *Spec) {
	v.require(spec.Namespace == "" || IsNamespace(spec.Namespace), &spec.Namespace, "namespace must be a name of lower-case letters, digits and -, not %q", spec.Namespace)
	subject := &spec.Subject
	v.require(subject.Replicas >= 0 && subject.Replicas <= maxReplicas, &subject.Replicas, "replicas must be from 1 to %d", maxReplicas)
	v.account(&subject.ServiceAccount)
	v.require(subject.Quiet.Duration >= 0, &subject.Quiet, "quiet must not be negative")
	if subject.Sandbox != "" {
		oneOf(v, &subject.Sandbox, "value of sandbox", string(SandboxClosed), string(SandboxOpen), string(SandboxOff))
	}
	for i := range spec.Externals {
		v.external(&spec.Externals[i])
	}
	v.require(len(spec.Controllers) <= maxControllers, &spec.Controllers, "there may be up to %d further controllers", maxControllers)
	for i := range spec.Controllers {
		v.controller(&spec.Controllers[i])
	}
}

func (v *validator) account(name *string) {
	v.require(*name == "" || serviceAccount.MatchString(*name), name, "serviceAccount must be namespace/name, not %q", *name)
}

func (v *validator) external(e *External) {
	defer v.enter(e.Source)()
	v.require(programName.MatchString(e.Name), &e.Name, "an external needs a name of letters, digits, - _ and .")
	v.require(!slices.Contains(v.externals, e.Name), &e.Name, "there are two externals named %q", e.Name)
	v.require(len(e.Command) > 0 && e.Command[0] != "", &e.Command, "external %q needs a command", e.Name)
	for i, host := range e.Hosts {
		v.require(hostPattern.MatchString(host), &e.Hosts[i], "a host is a name or an IPv4 address, in which * stands for any characters, with an optional :PORT; not %q", host)
	}
	v.externals = append(v.externals, e.Name)
}

func (v *validator) controller(p *Program) {
	defer v.enter(p.Source)()
	v.require(programName.MatchString(p.Name), &p.Name, "a controller needs a name of letters, digits, - _ and .")
	v.require(!slices.Contains(v.controllers, p.Name), &p.Name, "there are two controllers named %q", p.Name)
	v.require(!trace.Actor(p.Name).IsBuiltIn(), &p.Name, "reports use the name %q for something else; choose another", p.Name)
	v.require(len(p.Command) > 0 && p.Command[0] != "", &p.Command, "controller %q needs a command", p.Name)
	for name := range p.Env {
		v.require(name != "" && !strings.Contains(name, "="), &p.Env, "a name in env must not be empty or hold =")
	}
	v.account(&p.ServiceAccount)
	v.controllers = append(v.controllers, p.Name)
}
