package subject_test

import (
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/subject"
	"github.com/reconverge/reconverge/internal/subject/external"
	"github.com/reconverge/reconverge/internal/subject/sandbox"
	"github.com/reconverge/reconverge/internal/tap"
	"github.com/reconverge/reconverge/internal/tap/inject"
)

func init() {
	// For each ADDRESS=TEXT, caller sends the text and prints the first word of the answer.
	programs["caller"] = func() {
		for _, call := range os.Args[1:] {
			address, text, _ := strings.Cut(call, "=")
			answer := "refused"
			if conn, err := net.Dial("tcp", address); err == nil {
				_, _ = io.WriteString(conn, text)
				_, _ = fmt.Fscan(conn, &answer)
				conn.Close()
			}
			fmt.Println(answer)
		}
	}
	// stand-in listens on a port, and says its second argument at once or, with a third, once it is spoken to.
	programs["stand-in"] = func() {
		listener, err := net.Listen("tcp", "127.0.0.1:"+os.Args[1])
		if err != nil {
			panic(err)
		}
		sandbox.Serve(listener, func(conn net.Conn) {
			defer conn.Close()
			if len(os.Args) > 3 {
				_, _ = conn.Read(make([]byte, 1024))
			}
			_, _ = io.WriteString(conn, os.Args[2])
		})
	}
}

var _ = Describe("A connection out of a sandbox", func() {
	var setting subject.Setting
	var unanswered chan string
	BeforeEach(func() {
		if err := sandbox.Check(); err != nil {
			Skip("no sandbox here: " + err.Error())
		}
		recorder := trace.NewRecorder(func() time.Duration { return 0 })
		unanswered = make(chan string, 10)
		setting = subject.Setting{
			Cluster: c, Recorder: recorder, Faults: inject.New(recorder), Sandbox: scenario.SandboxClosed,
			Unanswered: func(target string) { unanswered <- target },
		}
		setting.Tap = must(tap.New(tap.Options{Upstream: c.Config(), Recorder: recorder, Faults: setting.Faults, KindOf: c.Kinds.KindOf}))
		DeferCleanup(setting.Tap.Close)
	})
	standIn := func(host string, args ...string) *external.System {
		command := append([]string{"env", asProgram + "=stand-in", must(os.Executable()), "{port}"}, args...)
		system := must(external.Start(ctx, scenario.External{Name: "system", Command: command, Hosts: []string{host}}, nil))
		DeferCleanup(system.Stop)
		setting.Hosts = append(setting.Hosts, system.Hosts(must(setting.Tap.External("system", system.URL())), setting.Tap.Active)...)
		return system
	}
	answers := func(calls ...string) []string {
		GinkgoHelper()
		r := rig{Subject: must(program("caller", calls...).New(setting))}
		defer r.Close()
		Expect(r.Start(ctx)).To(Succeed())
		return strings.Split(r.exit().Output, "\n")
	}

	It("goes through the tap if it is HTTP, and straight to the external if it is not", func() {
		standIn("*.cloud.test", "HTTP/1.1 204 No Content\r\n\r\n", "when spoken to")
		standIn("cache.default.svc:6379", "+PONG\r\n", "when spoken to")
		standIn("198.18.*", "220 ready\r\n")
		Expect(answers("api.cloud.test:8080=GET /keys HTTP/1.1\r\nHost: a\r\n\r\n", "cache:6379=GET key\r\n", "cache.default.svc.cluster.local:6379=PING\r\n",
			"198.18.0.3:25=", "cache:6380=", "cache.other:6379=", "kubernetes.default.svc:443=GET / HTTP/1.0\r\n\r\n",
		)).To(Equal([]string{"HTTP/1.1", "+PONG", "+PONG", "220", "refused", "refused", "HTTP/1.0"}))
		Expect([]string{<-unanswered, <-unanswered}).To(Equal([]string{"cache:6380", "cache.other:6379"}))
		var requests []trace.Event
		Expect(setting.Recorder.Events()).To(ContainElement(HaveField("External", "system"), &requests))
		Expect(requests).To(ConsistOf(HaveField("Text", "/keys")))
	})

	It("reaches this machine only if the sandbox is open", func() {
		// The sandbox's own DNS answers for a name with a final dot, and the harness then looks it up here.
		call := strings.Replace(standIn("unused", "outside\n").URL(), "http://127.0.0.1", "localhost.", 1) + "="
		Expect(answers(call)).To(Equal([]string{"refused"}))
		setting.Sandbox = scenario.SandboxOpen
		Expect(answers(call)).To(Equal([]string{"outside"}))
	})
})
