package main

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/subject/sandbox"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
)

var buildGreeter = sync.OnceValues(func() (string, error) { return gexec.Build("github.com/reconverge/reconverge/fixtures/cmd/greeter") })

const door = `{apiVersion: v1, kind: ConfigMap, metadata: {name: door, labels: {greet: "true"}}}`

// greets is the end of a scenario in which the webhook has named the stranger, and the controller has found all that it looks for.
func greets(word string) string {
	return `
 compare: {historyDependent: true}
 expect:
  - object: {kind: ConfigMap, name: door-greeting}
    fields: {data: {text: "` + word + ` stranger!", from: greeter-system/greeter, secrets: forbidden}}`
}

var _ = Describe("--install", func() {
	var greeter string
	BeforeEach(func() {
		if err := sandbox.Check(); err != nil {
			Skip("no sandbox here: " + err.Error())
		}
		var err error
		greeter, err = buildGreeter()
		Expect(err).NotTo(HaveOccurred())
	})

	It("runs a controller that knows only its Pod, two at a time on fixed ports, and lists what it could not reach", func() {
		// One that listened on this machine would fail.
		if taken, err := net.Listen("tcp", "127.0.0.1:10250"); err == nil {
			DeferCleanup(taken.Close)
		}
		file := testobj.ScenarioFile("\n within: 2s\n steps: [{anyOrder: [{apply: " + door + "}, {restart: {kill: true}}]}]" + greets("Hello"))
		output := reconverge(result.ExitPassed, "run", file, "--install", chartFolder(), "--jobs=2", "--", greeter)
		Expect(output).To(And(ContainSubstring("2 passed"), Not(ContainSubstring("one at a time"))))
		Expect(processes()).NotTo(ContainSubstring(greeter))
	})

	It("needs the sandbox for such a controller, and fits the arguments of another to a plain process", func() {
		file := testobj.ScenarioFile("\n within: 2s\n steps: [{apply: " + door + "}]" + greets("Hello"))
		plain := []string{"run", file, "--install", chartFolder(), "--set=directory=none", "--sandbox=off", "--jobs=1", "--", greeter}
		Expect(reconverge(result.ExitInconclusive, plain...)).To(ContainSubstring("unable to load in-cluster configuration"))
		reconverge(result.ExitPassed, append(plain, "--in-cluster=false")...)
	})

	It("calls a webhook with the chart's own certificate, and runs no Pod of the install beside real workloads", func() {
		file := testobj.ScenarioFile("\n within: 2s\n workloads: real\n given: [" + door + "]\n never: [{object: {kind: Pod}}]" + greets("Hello"))
		reconverge(result.ExitPassed, "run", file, "--install", chartFolder(), "--set=certificate=chart", "--jobs=1", "--", greeter)
	})

	It("leaves out an update that a stopped webhook refuses, though the role refuses something else", func() {
		update := testobj.File("update.yaml", strings.Replace(door, "}}}", "}}, data: {who: friend}}", 1))
		reconverge(result.ExitPassed, "explore", "--install", chartFolder(), "--manifests", filepath.Join(chartFolder(), "../samples"), "--updates", update,
			"--workloads=ready", "--within=2s", "--only=*updated (1)", "--only=*updated (1)/while down", "--jobs=2", "--", greeter)
		Expect(report("reconverge-out").Reference.Refused).To(ContainElement(ContainSubstring("secrets")))
		Expect(report("reconverge-out").LeftOut).To(ConsistOf(HaveField("Message", ContainSubstring("needs a webhook"))))
	})

	It("lets a controller make its own certificate, and takes nothing that it patches for its child", func() {
		reconverge(result.ExitPassed, "explore", "--install", chartFolder(), "--manifests", filepath.Join(chartFolder(), "../samples"),
			"--set=certificate=controller", "--workloads=ready", "--within=1s", "--budget=1ms", "--min-coverage=0", "--jobs=1", "--", greeter)
		Expect(report("reconverge-out").Reference.Created).To(ConsistOf("ConfigMap/default/door-greeting"))
	})

	It("keeps a chart's secrets out of every file, and replays once --set is given again", func() {
		const password, token, licence = "pw-71c3e9a0", "tok-5b8d2f46", "goldenpartner"
		Expect(os.WriteFile(filepath.Join(work, "ci.yaml"), fmt.Appendf(nil, "word: Howdy\napiToken: %s\nlicence: %s\n", token, licence), 0o600)).To(Succeed())
		file := testobj.ScenarioFile("\n within: 1s\n horizon: 1s\n steps: [{apply: " + door + "}]\n compare: {historyDependent: true}" +
			"\n never: [{object: {kind: ConfigMap, name: door-greeting}, fields: {data: {text: Howdy stranger!}}}]")
		shown := reconverge(result.ExitFindings, "run", file, "--install", chartFolder(), "--values=ci.yaml", "--set=password="+password, "--jobs=1", "--", greeter)
		replays, _ := filepath.Glob(filepath.Join(work, "reconverge-out/replays/*"))
		Expect(os.ReadFile(replays[0])).To(Not(Or(ContainSubstring("greeter-test"), ContainSubstring("PRIVATE KEY"))))
		again := []string{"run", replays[0], "--set", "password", "--jobs=1", "--", greeter}
		Expect(reconverge(result.ExitBadInput, again...)).To(ContainSubstring("give --set password=VALUE"))
		shown += reconverge(result.ExitFindings, slices.Insert(again, 2, "--set=password="+password)...)
		for _, content := range filesIn("reconverge-out") {
			shown += content
		}
		Expect(shown).To(ContainSubstring("starting with [redacted] [redacted] [redacted]"))
		Expect(shown).NotTo(Or(ContainSubstring(password), ContainSubstring(token), ContainSubstring(licence)))
		Expect(report("reconverge-out").ReplayFlags).To(HaveExactElements("--set", "password"))
		Expect(report("reconverge-out").Runs[0].Command).To(ContainSubstring("--set password --only"))
		Expect(written("reconverge-out", "report.json")).To(ContainSubstring(`"directory.team.svc:8080"`))
	})

	It("leaves no process and no file when it is killed", func() {
		file := testobj.ScenarioFile("\n steps: [{exec: {command: [sh, -c, 'echo >\"$0\"; sleep 600', " + filepath.Join(work, "up") + "]}}]")
		session := start("run", file, "--install", chartFolder(), "--jobs=1", "--", greeter)
		Eventually(os.Stat).WithArguments(filepath.Join(work, "up")).ShouldNot(BeNil())
		helpers := childrenNamed(session.Command.Process.Pid, "reconverge-sandbox-sockets")
		Expect(helpers).To(HaveLen(1))
		session.Kill().Wait()
		Eventually(os.ReadDir).WithArguments(temp).Should(BeEmpty())
		Eventually(processes).ShouldNot(Or(ContainSubstring(greeter), ContainSubstring(helpers[0]+" reconverge-sandbox")))
	})
})

// childrenNamed returns the IDs of a process's children that have this command line.
func childrenNamed(parent int, name string) (ids []string) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", parent))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for _, id := range strings.Fields(string(children)) {
			if line, _ := os.ReadFile("/proc/" + id + "/cmdline"); string(line) == name+"\x00" {
				ids = append(ids, id)
			}
		}
	}
	return ids
}
