package scenario

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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

// OtherController acts on one of the further controllers. One that is down at the end of the steps is started then.
type OtherController struct {
	// Name is its name under controllers.
	Name string `json:"name"`
	// Action is stop, start or restart. A controller whose first step is start does not run before that.
	Action ProgramAction `json:"action"`
}

// ProgramAction is what is done to a further controller.
type ProgramAction string

// The values of ProgramAction.
const (
	StopProgram    ProgramAction = "stop"
	StartProgram   ProgramAction = "start"
	RestartProgram ProgramAction = "restart"
)

// Upgrade hands over from the previous version of the controller to the one under test.
type Upgrade struct {
	// From is the previous version's install, of which the CRDs and roles are in force until the step. Default: today's.
	From Objects `json:"from,omitempty"`
}

// OtherTool does to an object what a tool beside the controller might. The controller must not undo it.
type OtherTool struct {
	// Action is addFinalizer, removeFinalizer or keepLabeling.
	Action ToolAction `json:"action"`
	// Object selects the objects.
	Object Ref `json:"object"`
}

// ToolAction is what another tool does.
type ToolAction string

// The values of ToolAction.
const (
	AddFinalizer    ToolAction = "addFinalizer"
	RemoveFinalizer ToolAction = "removeFinalizer"
	// KeepLabeling adds a label and an annotation, puts them back whenever they go, and in the end removes them.
	KeepLabeling ToolAction = "keepLabeling"
)
