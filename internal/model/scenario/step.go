package scenario

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reconverge/reconverge/internal/model/chaos"
)

// Step is one thing that happens in a run. Exactly one field is set, Name and Source aside.
type Step struct {
	Name            string           `json:"name,omitempty"`
	Apply           Objects          `json:"apply,omitempty"`
	Patch           *Patch           `json:"patch,omitempty"`
	Delete          *Delete          `json:"delete,omitempty"`
	Ready           *Ref             `json:"ready,omitempty"`
	Call            *Call            `json:"call,omitempty"`
	Exec            *Exec            `json:"exec,omitempty"`
	Wait            *metav1.Duration `json:"wait,omitempty"`
	PassTime        *PassTime        `json:"passTime,omitempty"`
	Expect          []Expectation    `json:"expect,omitempty"`
	Stop            *Stop            `json:"stop,omitempty"`
	Start           *Empty           `json:"start,omitempty"`
	Restart         *Stop            `json:"restart,omitempty"`
	Pause           *Empty           `json:"pause,omitempty"`
	Resume          *Empty           `json:"resume,omitempty"`
	Failover        *Empty           `json:"failover,omitempty"`
	Rollout         *Empty           `json:"rollout,omitempty"`
	Upgrade         *Upgrade         `json:"upgrade,omitempty"`
	RestartNode     *Empty           `json:"restartNode,omitempty"`
	OtherController *OtherController `json:"otherController,omitempty"`
	OtherTool       *OtherTool       `json:"otherTool,omitempty"`
	HoldGarbage     *Empty           `json:"holdGarbage,omitempty"`
	Fault           *chaos.Fault     `json:"fault,omitempty"`
	PodFault        *PodFault        `json:"podFault,omitempty"`
	Heal            *Heal            `json:"heal,omitempty"`
	Experiment      *Experiment      `json:"experiment,omitempty"`
	AnyOrder        []Step           `json:"anyOrder,omitempty"`
	Sequence        []Step           `json:"sequence,omitempty"`
	Source          Source           `json:"-"`
}

// Empty is the value of a step that takes no options.
type Empty struct{}

// actions has a row for each field of a step. It is filled in init, because some rows describe the steps that they hold.
var actions []action

func init() {
	actions = []action{
		applyAction,
		patchAction,
		deleteAction,
		callAction,
		execAction,
		waitAction,
		passTimeAction,
		expectAction,
		stopAction,
		startAction,
		restartAction,
		pauseAction,
		resumeAction,
		failoverAction,
		rolloutAction,
		upgradeAction,
		restartNodeAction,
		otherControllerAction,
		otherToolAction,
		holdGarbageAction,
		faultAction,
		podFaultAction,
		healAction,
		readyAction,
		experimentAction,
		anyOrderAction,
		sequenceAction,
	}
}
