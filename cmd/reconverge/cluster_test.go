package main

import (
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/model/result"
)

// No spec of this suite may reach the machine's container engine. scenarios/kind has those that need one.
var _ = BeforeEach(func() { GinkgoT().Setenv("KIND_EXPERIMENTAL_PROVIDER", "none") })

var _ = Describe("the choice of a cluster", func() {
	BeforeEach(func() {
		const manifest = "{apiVersion: v1, kind: ConfigMap, metadata: {name: sample}}"
		Expect(os.WriteFile(filepath.Join(work, "sample.yaml"), []byte(manifest), 0o600)).To(Succeed())
	})
	refusal := func(args string) string {
		GinkgoHelper()
		output := reconverge(result.ExitBadInput, strings.Fields("explore --manifests sample.yaml "+args)...)
		Expect(filepath.Join(work, "reconverge-out")).NotTo(BeADirectory())
		return output
	}

	DescribeTable("is refused before anything is made",
		func(args, says string) { Expect(refusal(args)).To(ContainSubstring(says)) },
		EntryDescription("%[1]s"),
		Entry(nil, "--cluster minikube -- true", "envtest or kind"),
		Entry(nil, "--kubeconfig file -- true", "go together"),
		Entry(nil, "--context prod -- true", "go together"),
		Entry(nil, "--kubeconfig= --context prod -- true", "--kubeconfig is empty"),
		Entry(nil, "--kubeconfig file --context= -- true", "--context is empty"),
		Entry(nil, "--kubeconfig absent --context prod -- true", "kubeconfig absent"),
		Entry(nil, "--cluster kind --kubeconfig file --context prod -- true", "either --cluster"),
		Entry(nil, "--kubeconfig file --context prod --image x -- true", "--image needs --cluster kind"),
		Entry(nil, "--keep -- true", "--keep needs --cluster kind"),
		Entry(nil, "--cluster-name x -- true", "--cluster-name needs --cluster kind"),
		Entry(nil, "--node-image x -- true", "--node-image needs --cluster kind"),
		Entry(nil, "--cluster kind --keep=never -- true", "failure or always"),
		Entry(nil, "--cluster kind --cluster-name Big -- true", "cannot name a kind cluster"),
		Entry(nil, "--deploy sample.yaml", "needs a cluster with nodes"),
		Entry(nil, "--cluster kind --deploy sample.yaml -- true", "either --deploy or a command"),
		Entry(nil, "--cluster kind --deploy sample.yaml --env A=b", "in the manifests"),
	)

	It("says that kind needs an engine", func() {
		GinkgoT().Setenv("KIND_EXPERIMENTAL_PROVIDER", "")
		GinkgoT().Setenv("PATH", GinkgoT().TempDir())
		Expect(refusal("--cluster kind -- /bin/sh")).To(ContainSubstring("kind needs Docker or podman"))
	})

	It("is no failure of doctor that there is no engine", func() {
		Expect(reconverge(result.ExitPassed, "doctor")).To(ContainSubstring("note container engine"))
	})
})
