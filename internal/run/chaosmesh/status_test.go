package chaosmesh

import (
	"github.com/chaos-mesh/chaos-mesh/api/v1alpha1"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"
)

func statusOf(condition, desired, records, warning string) status {
	GinkgoHelper()
	s := status{warning: warning}
	text := "experiment: {desiredPhase: '" + desired + "', containerRecords: [" + records + "]}"
	if condition != "" {
		text += "\nconditions: [{type: " + condition + ", status: 'True'}]"
	}
	Expect(yaml.UnmarshalStrict([]byte(text), &s.ChaosStatus)).To(Succeed())
	return s
}

const (
	untouched = "{id: a/b, phase: Not Injected}"
	struck    = "{id: a/c, phase: Injected, injectedCount: 1}"
	mended    = "{id: a/d, phase: Not Injected, injectedCount: 1, recoveredCount: 1}"
)

var _ = DescribeTable("An experiment's progress", func(condition, desired, records string, injected, recovered bool) {
	s := statusOf(condition, desired, records, "")
	Expect(s.injected()).To(Equal(injected))
	Expect(s.recovered()).To(Equal(recovered))
},
	Entry("with no targets", "", "Stop", "", false, false),
	Entry("before the injection, when AllRecovered is true", "AllRecovered", "Run", untouched, false, false),
	Entry("with one of two targets struck", "Selected", "Run", untouched+","+struck, false, false),
	Entry("while it lasts", "AllInjected", "Run", struck, true, false),
	Entry("while AllRecovered lags", "AllRecovered", "Stop", struck, true, false),
	Entry("after an injection that was not seen", "AllRecovered", "Stop", mended, true, true),
	Entry("after its time ran out unused", "AllRecovered", "Stop", untouched, false, true),
)

var _ = DescribeTable("An injection is given up", func(desired, records string, missed bool) {
	Expect(statusOf("", desired, records, "").missed()).To(Equal(missed))
},
	Entry("not while there is time", "Run", "{id: a/b, phase: Not Injected/Wait}", false),
	Entry("not before the targets are selected", "Stop", "", false),
	Entry("not once it has been made", "Stop", mended, false),
	Entry("when the time is up, though Chaos Mesh goes on trying", "Stop", struck+", {id: a/b, phase: Not Injected/Wait}", true),
)

var _ = DescribeTable("The cause of no injection", func(condition, desired, records, warning, want string) {
	Expect(statusOf(condition, desired, records, warning).obstacle(v1alpha1.Injected)).To(ContainSubstring(want))
},
	EntryDescription("%[5]s"),
	Entry(nil, "", "", "", "", "is Chaos Mesh's controller manager running"),
	Entry(nil, "", "Run", "", "Failed to select targets: no pod is selected", "it selected nothing"),
	Entry(nil, "Paused", "Stop", untouched, "", "it is paused"),
	Entry(nil, "Selected", "Run", struck+", {id: a/b, phase: Not Injected, events: [{type: Failed, message: old}, {type: Failed, message: new}]}", "", "a/b: new"),
	Entry(nil, "Selected", "Run", "{id: a/b, phase: Not Injected/Wait}", "", "is Chaos Mesh's daemon running"),
	Entry(nil, "Selected", "Stop", "{id: a/b, phase: Not Injected/Wait, events: [{type: Failed, message: unable to set tcs for pod b}]}", "", "without sch_netem"),
	Entry(nil, "Selected", "Run", untouched, "Failed to update records", "Failed to update records"),
	Entry(nil, "AllRecovered", "Stop", untouched, "", "ran out first"),
)
