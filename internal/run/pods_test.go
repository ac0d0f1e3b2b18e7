package run_test

import (
	"context"
	"crypto/tls"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	"github.com/reconverge/reconverge/internal/cluster"
	"github.com/reconverge/reconverge/internal/cluster/envtest"
	"github.com/reconverge/reconverge/internal/cluster/node"
	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/run"
	"github.com/reconverge/reconverge/internal/subject"
	"github.com/reconverge/reconverge/internal/testkit/testenv"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
)

// workload returns the step that applies one, with more of its spec and of its Pods' spec.
func workload(kind, spec, pod string) string {
	version, selector := "apps/v1", "selector: {matchLabels: {app: web}}, "
	if kind == "Job" {
		version, selector = "batch/v1", ""
	}
	if !strings.Contains(pod, "containers") {
		pod += "containers: [{name: main, image: web}]"
	}
	return fmt.Sprintf("{apply: {apiVersion: %s, kind: %s, metadata: {name: web}, spec: {%s%stemplate: {metadata: {labels: {app: web}}, spec: {%s}}}}}", version, kind, selector, spec, pod)
}

func podsThat(count int, cel string) string {
	return fmt.Sprintf(`{expect: [{object: {kind: Pod}, count: %d}, {object: {kind: Pod}, cel: %q}]}`, count, cel)
}

const isReady = "self.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')"

// swapping gives its servers another controller manager.
type swapping struct {
	*envtest.Provider
	program *string
}

func (s swapping) ControllerManager(ctx context.Context) (string, error) {
	if *s.program != "" {
		return *s.program, nil
	}
	return s.Provider.ControllerManager(ctx)
}

var _ = Describe("A run with real workloads", Ordered, ContinueOnFailure, func() {
	var pool *cluster.Pool
	var quirk, kubectl, manager, otherManager string
	BeforeAll(func(ctx SpecContext) {
		var err error
		quirk, err = gexec.Build("github.com/reconverge/reconverge/fixtures/cmd/quirk")
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(gexec.CleanupBuildArtifacts)
		provider := testenv.Provider()
		DeferCleanup(provider.Close)
		manager, err = provider.ControllerManager(ctx)
		Expect(err).NotTo(HaveOccurred())
		assets, err := envtest.Assets(ctx, nil)
		Expect(err).NotTo(HaveOccurred())
		kubectl = filepath.Join(assets, "kubectl")
		pool = cluster.NewPool(swapping{provider, &otherManager}, 1)
		DeferCleanup(pool.Close)
	})

	// It hurries, so each expectation must hold as soon as the run is idle.
	try := func(ctx context.Context, command []string, settings string, steps ...string) (*judge.Observation, error) {
		GinkgoHelper()
		server, err := pool.AcquireFor(ctx, scenario.WorkloadsReal)
		Expect(err).NotTo(HaveOccurred())
		defer pool.Release(server)
		spec := testobj.Scenario("\n workloads: real\n " + settings + "\n steps:\n - " + strings.Join(steps, "\n - ")).Spec
		return run.Run(ctx, server, spec, run.Options{Launcher: subject.Command{Args: command}, Within: time.Second, Pace: run.Hurried})
	}
	carryOut := func(ctx context.Context, steps ...string) *judge.Observation {
		GinkgoHelper()
		seen, err := try(ctx, []string{quirk, "plain"}, "", steps...)
		Expect(err).NotTo(HaveOccurred())
		Expect(seen.End.Misses).To(BeEmpty(), "at step %d", seen.AtStep)
		return seen
	}

	It("rolls out a Deployment without waiting out minReadySeconds, and says who did what", func(ctx SpecContext) {
		seen := carryOut(ctx, workload("Deployment", "replicas: 2, minReadySeconds: 60, ", ""), podsThat(2, isReady+" && self.status.podIP.startsWith('198.18.')"),
			`{patch: {object: {kind: Deployment, name: web}, merge: {spec: {template: {metadata: {labels: {v: two}}}}}}}`,
			podsThat(2, "self.metadata.labels.v == 'two'"), `{expect: {object: {kind: Deployment, name: web}, fields: {status: {availableReplicas: 2}}}}`)
		did := map[string]bool{}
		for _, e := range seen.Events {
			did[fmt.Sprint(e.Type, " ", e.Actor, " ", e.Verb, " ", e.Object.Kind)] = true
		}
		Expect(did).To(And(
			HaveKey("change kube-controller-manager created Pod"), HaveKey("change node updated Pod"), HaveKey("others-request kube-controller-manager create ReplicaSet")))
		Expect(seen.Writes()).To(BeEmpty())
	})

	It("is not struck by the controller's faults", func(ctx SpecContext) {
		carryOut(ctx, `{fault: {type: error, optional: true, match: {verb: create, kind: Pod, times: 100}}}`, workload("DaemonSet", "", ""), podsThat(1, isReady))
	})

	It("completes a Job before it counts as idle", func(ctx SpecContext) {
		carryOut(ctx, workload("Job", "", "restartPolicy: Never, "), `{expect: {object: {kind: Job, name: web}, condition: {type: Complete}}}`)
	})

	It("keeps the other containers ready when one crashes, and pulls no image that does not exist", func(ctx SpecContext) {
		carryOut(ctx, workload("Deployment", "", "containers: [{name: main, image: web}, {name: sibling, image: proxy}]"), `{podFault: {type: crashLoop}}`,
			podsThat(1, "self.status.containerStatuses.map(c, c.ready) == [false, true] && self.spec.volumes[0].name.startsWith('kube-api-access-')"),
			`{delete: {kind: Deployment, name: web}}`, workload("StatefulSet", "", `containers: [{name: main, image: "web:does-not-exist"}]`),
			podsThat(1, "self.status.containerStatuses[0].state.waiting.reason == 'ImagePullBackOff'"))
	})

	Describe("with a stand-in", func() {
		const certificate = `{apply: {apiVersion: certificates.example.com/v1, kind: Certificate, metadata: {name: c}, spec: {secretName: %s}%s}}`
		const absent = `{expect: {object: {kind: Secret, name: %s}, absent: true}}`
		standingIn := func(ctx context.Context, more string, steps ...string) (*judge.Observation, error) {
			crd, err := filepath.Abs("../../fixtures/operator/config/certificate-crd.yaml")
			Expect(err).NotTo(HaveOccurred())
			return try(ctx, []string{quirk, "plain"}, "crds: "+crd+"\n standIns: [{kind: Certificate"+more+"}]", steps...)
		}
		statusIs := func(fields string) string {
			return `{expect: {object: {kind: Certificate, name: c}, fields: {status: ` + fields + `}}}`
		}

		It("answers late, fails, and then issues a Secret that follows its name", func(ctx SpecContext) {
			seen, err := standingIn(ctx, ", status: {serial: one}", `{standInFault: {type: late, kind: Certificate}}`, fmt.Sprintf(certificate, "a", ""),
				`{expect: {object: {kind: Certificate, name: c}, cel: "!has(self.status)"}}`, "heal", statusIs(`{serial: one}`),
				`{expect: {object: {kind: Secret, name: a}, cel: "'tls.key' in self.data"}}`,
				`{standInFault: {type: failing, kind: Certificate}}`, fmt.Sprintf(certificate, "b", ""),
				`{expect: {object: {kind: Certificate, name: c}, condition: {type: Ready, status: "False"}}}`, fmt.Sprintf(absent, "b"),
				"heal", `{expect: {object: {kind: Secret, name: b}}}`, fmt.Sprintf(absent, "a"), `{delete: {kind: Certificate, name: c}}`, fmt.Sprintf(absent, "b"))
			Expect(err).NotTo(HaveOccurred())
			Expect(seen.End.Misses).To(BeEmpty(), "at step %d", seen.AtStep)
			Expect(seen.Events).To(ContainElement(And(HaveField("Type", trace.Change), HaveField("Actor", trace.ByStandIn), HaveField("Object.Kind", "Secret"))))
		})

		It("is refused for a built-in kind, though the run has no object of it", func(ctx SpecContext) {
			Expect(standingIn(ctx, "}, {kind: Deployment", "restart")).Error().To(MatchError(ContainSubstring("Deployment is built in")))
		})

		It("leaves alone a status that the manifest has", func(ctx SpecContext) {
			seen, err := standingIn(ctx, "", fmt.Sprintf(certificate, "a", ", status: {serial: mine}"), fmt.Sprintf(absent, "a"))
			Expect(err).NotTo(HaveOccurred())
			Expect(seen.End.Misses).To(BeEmpty())
			Expect(seen.StoodIn).To(BeEmpty())
		})

		It("blames a status that the schema lacks on its line", func(ctx SpecContext) {
			Expect(standingIn(ctx, ", status: {serail: one}", fmt.Sprintf(certificate, "a", ""))).Error().To(MatchError(MatchRegexp(`:\d+.*unknown field "serail".*did you mean "serial"`)))
		})
	})

	It("starts no Pod while a Secret, a key or a claim is missing", func(ctx SpecContext) {
		waits := func(why string) string {
			return podsThat(1, "self.status.phase == 'Pending' && self.status.containerStatuses[0].state.waiting.message == '"+why+"'")
		}
		carryOut(ctx, workload("Deployment", "", `volumes: [{name: a, secret: {secretName: s}}, {name: b, persistentVolumeClaim: {claimName: d}}], `+
			`containers: [{name: main, image: web, volumeMounts: [{name: a, mountPath: /a}], env: [{name: K, valueFrom: {configMapKeyRef: {name: c, key: k}}}]}]`),
			podsThat(1, "!has(self.spec.nodeName)"),
			`{apply: {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: d}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}`,
			waits("Secret default/s is missing"),
			`{apply: [{apiVersion: v1, kind: Secret, metadata: {name: s}}, {apiVersion: v1, kind: ConfigMap, metadata: {name: c}}]}`,
			waits("ConfigMap default/c has no key k"),
			`{patch: {object: {kind: ConfigMap, name: c}, merge: {data: {k: v}}}}`, podsThat(1, isReady))
	})

	It("provisions, grows and reclaims volumes, also of a class that waits for its Pod", func(ctx SpecContext) {
		carryOut(ctx, `{apply: {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: fast}, provisioner: example.com/disk, volumeBindingMode: WaitForFirstConsumer, allowVolumeExpansion: true}}`,
			workload("StatefulSet", "volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: fast, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}], ", ""),
			podsThat(1, isReady),
			`{patch: {object: {kind: PersistentVolumeClaim, name: data-web-0}, merge: {spec: {resources: {requests: {storage: 2Gi}}}}}}`,
			`{expect: {object: {kind: PersistentVolumeClaim, name: data-web-0}, fields: {status: {capacity: {storage: 2Gi}}}}}`,
			`{delete: {kind: StatefulSet, name: web}}`, `{delete: {kind: PersistentVolumeClaim, name: data-web-0}}`,
			`{expect: {object: {kind: PersistentVolume}, absent: true}}`)
	})

	It("strikes Pods, and heeds a PodDisruptionBudget", func(ctx SpecContext) {
		seen := carryOut(ctx, workload("StatefulSet", "", ""),
			`{podFault: {type: unready}}`, podsThat(1, "!"+isReady), "heal", podsThat(1, isReady),
			`{podFault: {type: restart}}`, podsThat(1, isReady+" && self.status.containerStatuses[0].restartCount == 1"),
			`{apply: {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web}, spec: {minAvailable: 1, selector: {matchLabels: {app: web}}}}}`,
			`{podFault: {type: evict}}`, podsThat(1, "self.status.containerStatuses[0].restartCount == 1"),
			`{delete: {kind: PodDisruptionBudget, name: web}}`,
			`{podFault: {type: pending}}`, `{podFault: {type: evict}}`, podsThat(1, "self.status.phase == 'Pending'"),
			"heal", podsThat(1, isReady+" && self.status.containerStatuses[0].restartCount == 0"))
		Expect(seen.Fired).To(ContainElements(ContainSubstring("PodDisruptionBudget refused"), "Pod default/web-0 was kept Pending until step 15"))
	})

	It("binds a claim of the default class only for a Pod, and grows its file system only under one", func(ctx SpecContext) {
		claimThat := func(cel string) string {
			return fmt.Sprintf(`{expect: {object: {kind: PersistentVolumeClaim, name: d}, cel: %q}}`, cel)
		}
		user := workload("Deployment", "", "volumes: [{name: b, persistentVolumeClaim: {claimName: d}}], ")
		carryOut(ctx, `{apply: {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: d}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}`,
			claimThat("self.status.phase == 'Pending'"), user, podsThat(1, isReady), `{delete: {kind: Deployment, name: web}}`,
			`{patch: {object: {kind: PersistentVolumeClaim, name: d}, merge: {spec: {resources: {requests: {storage: 2Gi}}}}}}`,
			claimThat("self.status.capacity.storage == '1Gi' && self.status.conditions[0].type == 'FileSystemResizePending'"),
			user, claimThat("self.status.capacity.storage == '2Gi' && !has(self.status.conditions)"))
	})

	It("lets pulls fail and containers crash-loop until they are healed, and tells of init containers", func(ctx SpecContext) {
		waits := func(list, reason string) string {
			return podsThat(1, "!"+isReady+" && self.status."+list+"[0].state.waiting.reason == '"+reason+"'")
		}
		carryOut(ctx, `{podFault: {type: pullFails}}`, workload("StatefulSet", "", "initContainers: [{name: first, image: web}], "),
			waits("initContainerStatuses", "ImagePullBackOff"), waits("containerStatuses", "PodInitializing"), "heal", podsThat(1, isReady),
			`{podFault: {type: crashLoop}}`, waits("containerStatuses", "CrashLoopBackOff"), "heal", podsThat(1, isReady))
	})

	It("ends one container of a Pod that never restarts any, and leaves the other running", func(ctx SpecContext) {
		carryOut(ctx, `{apply: {apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {restartPolicy: Never, containers: [{name: a, image: a}, {name: b, image: b}]}}}`,
			`{podFault: {type: restart}}`,
			podsThat(1, "self.status.phase == 'Running' && has(self.status.containerStatuses[0].state.terminated) && has(self.status.containerStatuses[1].state.running)"))
	})

	It("fails a Job whose container restarts in place", func(ctx SpecContext) {
		carryOut(ctx, `{podFault: {type: jobFails}}`, workload("Job", "backoffLimit: 2, ", "restartPolicy: OnFailure, "),
			`{wait: 3s}`, `{expect: {object: {kind: Job, name: web}, condition: {type: Failed}}}`)
	})

	It("deletes a namespace's Pods before all else in it, and gives them a terminal phase", func(ctx SpecContext) {
		carryOut(ctx, `{apply: [{apiVersion: v1, kind: ConfigMap, metadata: {name: c, namespace: team}}, `+
			`{apiVersion: v1, kind: Pod, metadata: {name: p, namespace: team, finalizers: [example.com/hold]}, spec: {containers: [{name: a, image: a}]}}]}`,
			`{delete: {kind: Namespace, name: team}}`, podsThat(1, "self.status.phase == 'Failed'"), `{expect: {object: {kind: ConfigMap, namespace: team, name: c}}}`,
			`{patch: {object: {kind: Pod, namespace: team, name: p}, merge: {metadata: {finalizers: null}}}}`, `{expect: {object: {kind: ConfigMap, namespace: team, name: c}, absent: true}}`)
	})

	It("gives an Ingress an address", func(ctx SpecContext) {
		carryOut(ctx, `{apply: {apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: web}, spec: {defaultBackend: {service: {name: web, port: {number: 80}}}}}}`,
			`{expect: {object: {kind: Ingress, name: web}, cel: "self.status.loadBalancer.ingress[0].ip.startsWith('198.19.')"}}`)
	})

	It("does not pass a fault that struck nothing", func(ctx SpecContext) {
		Expect(try(ctx, []string{quirk, "plain"}, "", `{podFault: {type: delete, pod: {name: none}}}`)).Error().To(MatchError(ContainSubstring("step 1 finds no running Pod none")))
		Expect(try(ctx, []string{quirk, "plain"}, "", `{podFault: {type: pending}}`)).Error().To(MatchError(ContainSubstring("never fired")))
	})

	DescribeTable("answers commands and logs through the tap", func(ctx SpecContext, webSockets string) {
		out := filepath.Join(GinkgoT().TempDir(), "out")
		// The controller is kubectl, which waits for the Pod. It does its work once, and the run lets it take its time.
		script := `k() { ` + kubectl + ` --cache-dir="$TMPDIR" "$@"; }; export KUBECTL_REMOTE_COMMAND_WEBSOCKETS=` + webSockets + `
			k wait pod/web-0 --for=create && k wait pod/web-0 --for=condition=Ready && test ! -e "$0" && {
				k exec web-0 -- db role; echo "status $?"; echo in | k exec -i web-0 -- db load; k exec web-0 -- other; echo "status $?"; k logs web-0 --tail=1
			} >"$0" 2>&1; k create configmap done; exec sleep 60`
		seen, err := try(ctx, []string{"sh", "-c", script, out},
			`podCommands: [{command: "db role", stdout: "leader\n", exitCode: 3}, {pod: "web-*", command: "db *", program: [sh, -c, 'echo "$RECONVERGE_POD $1 $(cat)"']}]`+
				"\n podLogs: [{text: \"first\\nlast\\n\"}]",
			workload("StatefulSet", "", ""), `{exec: {command: [`+kubectl+`, wait, configmap/done, --for=create, --timeout=60s]}}`)
		Expect(err).NotTo(HaveOccurred())
		Expect(os.ReadFile(out)).To(BeEquivalentTo("leader\ncommand terminated with exit code 3\nstatus 3\nweb-0 load in\nstatus 0\nlast\n"))
		Expect(seen.DefaultCommands).To(ConsistOf("other"))
		Expect(seen.Writes()).To(ContainElement(And(HaveField("Subresource", "exec"), HaveField("Text", "db role"), WithTransform(trace.Event.Succeeded, BeTrue()))))
	}, Entry("over WebSocket", "true"), Entry("over SPDY", "false"))

	It("lets nobody but the API server talk to the node", func(ctx SpecContext) {
		server, err := pool.Acquire(ctx)
		Expect(err).NotTo(HaveOccurred())
		defer pool.Release(server)
		simulated, err := node.Start(ctx, server, trace.NewRecorder(func() time.Duration { return 0 }), node.Answers{})
		Expect(err).NotTo(HaveOccurred())
		defer simulated.Close()
		port := object.Field[int64](server.Mirror.Get(object.Key{Kind: "Node", Name: node.Name}).Object, "status", "daemonEndpoints", "kubeletEndpoint", "Port")
		stranger := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}
		Expect(stranger.Get(fmt.Sprintf("https://127.0.0.1:%d/containerLogs/default/web/main", port))).Error().To(HaveOccurred())
	})

	It("ends in an error, and no crash, if the controller manager dies", func(ctx SpecContext) {
		pid := filepath.Join(GinkgoT().TempDir(), "pid")
		otherManager = testobj.File("manager", "#!/bin/sh\necho $$ >"+pid+"\nexec "+manager+` "$@"`)
		DeferCleanup(func() { otherManager = "" })
		Expect(os.Chmod(otherManager, 0o700)).To(Succeed())
		_, err := try(ctx, []string{quirk, "plain"}, "", `{exec: {command: [sh, -c, 'kill -9 $(cat `+pid+`)']}}`, workload("Deployment", "", ""))
		Expect(err).To(MatchError(ContainSubstring("kube-controller-manager ended (signal: killed), which is no fault of the controller")))
		Expect(run.BlamesSteps(err)).To(BeFalse())
	})
})
