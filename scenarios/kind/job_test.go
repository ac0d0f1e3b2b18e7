package kind_test

import (
	"os"
	"os/exec"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/cluster/envtest"
	"github.com/reconverge/reconverge/internal/input/scenariofile"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
)

// reportsVolume stands in for shared storage. The node's /tmp is open to any user.
const reportsVolume = `
apiVersion: v1
kind: PersistentVolume
metadata: {name: reconverge-reports}
spec: {accessModes: [ReadWriteMany], capacity: {storage: 1Gi}, hostPath: {path: /tmp}, claimRef: {namespace: shards, name: reconverge-reports}}`

var _ = It("The example Job runs two shards, whose merge has the finding", Label("job"), func(ctx SpecContext) {
	assets, err := envtest.Assets(ctx, nil)
	Expect(err).NotTo(HaveOccurred())
	Expect(provider.LoadImage(ctx, packShardImage(ctx, assets))).To(Succeed())

	config, err := provider.Kubeconfig()
	Expect(err).NotTo(HaveOccurred())
	kubeconfig, cache := testobj.File("kubeconfig", config), GinkgoT().TempDir()
	kubectl := func(args ...string) string {
		GinkgoHelper()
		flags := []string{"--kubeconfig", kubeconfig, "--cache-dir", cache, "--namespace=shards"}
		output, err := exec.Command(filepath.Join(assets, "kubectl"), append(flags, args...)...).CombinedOutput()
		Expect(err).NotTo(HaveOccurred(), string(output))
		GinkgoWriter.Print(string(output))
		return string(output)
	}

	selfContained, err := scenariofile.Marshal(testobj.Load("scenarios/apikey/secret-late.yaml"))
	Expect(err).NotTo(HaveOccurred())
	kubectl("create", "-f", testobj.File("volume.yaml", reportsVolume))
	kubectl("create", "namespace", "shards")
	DeferCleanup(func() { kubectl("delete", "namespace/shards", "persistentvolume/reconverge-reports") })
	kubectl("create", "configmap", "reconverge-scenarios", "--from-file", testobj.File("secret-late.yaml", string(selfContained)))

	// A Job gets its first condition when it ends, well or badly.
	const ended = "--for=jsonpath={.status.conditions[0].type}"
	kubectl("apply", "-f", "examples/job/shards.yaml")
	kubectl("wait", "job/reconverge-shards", ended, "--timeout=20m")
	Expect(kubectl("logs", "--selector=job-name=reconverge-shards", "--tail=100")).To(And(
		MatchRegexp(`PASS 1 run .* shard 0/2`), MatchRegexp(`FAIL 1 finding; 1 run .* shard 1/2`)))
	kubectl("wait", "job/reconverge-shards", "--for=condition=Complete", "--timeout=5m")

	kubectl("apply", "-f", "examples/job/merge.yaml")
	kubectl("wait", "job/reconverge-merge", ended, "--timeout=10m")
	Expect(kubectl("get", "job/reconverge-merge", "--output=jsonpath={.status.conditions[*].type}")).To(ContainSubstring("Fail"))
	Expect(kubectl("logs", "job/reconverge-merge")).To(And(
		ContainSubstring("FINDING lost-trigger"), MatchRegexp(`FAIL 1 finding; 2 runs in .*: 1 passed, 1 failed`)))
})

// packShardImage returns an archive with what examples/job/Dockerfile provides, made with no registry.
func packShardImage(ctx SpecContext, assets string) string {
	GinkgoHelper()
	manager := testobj.File("manager", "#!/bin/sh\nexec apikey-specimen no-secret-watch\n")
	Expect(os.Chmod(manager, 0o755)).To(Succeed())
	archive, err := os.Create(filepath.Join(GinkgoT().TempDir(), "shards.tar"))
	Expect(err).NotTo(HaveOccurred())
	defer archive.Close()
	pack := exec.CommandContext(ctx, "hack/image", "localhost/reconverge-shards:dev",
		"bin/reconverge", filepath.Join(assets, "kube-apiserver"), manager, "bin/apikey-specimen", "/bin/sh", "/bin/rm", "/bin/grep")
	pack.Stdout, pack.Stderr = archive, GinkgoWriter
	Expect(pack.Run()).To(Succeed())
	return archive.Name()
}
