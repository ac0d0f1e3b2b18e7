package campaign_test

import (
	"net"
	"strconv"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/campaign"
	"github.com/reconverge/reconverge/internal/clock"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/subject"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
)

var _ = Describe("The clock of a process", func() {
	const applied = "\n given: [" + value + "]\n steps: [{apply: " + source + "}]"
	inScript := func(text string) campaign.Options {
		chosen := options()
		chosen.Launcher = subject.Command{Args: []string{"bash", "-c", text, quirk}}
		return chosen
	}
	BeforeEach(func() {
		if err := clock.Check(); err != nil {
			Skip("there is no virtual clock here: " + err.Error())
		}
	})

	DescribeTable("is the server's too, and goes on in a descendant after a restart", func(ctx SpecContext, sandbox string) {
		const steps = "\n given: [" + value + "]\n steps: [{wait: 240h}, {restart: {}}, {apply: " + source + "}]"
		var printed, state string
		chosen := inScript(`date +time=%s; "$0" plain & wait`)
		chosen.Keep = func(_ string, evidence result.Evidence) (string, error) {
			for _, e := range evidence.Events {
				if e.IsOwnOutput() && len(e.Text) == len("time=1234567890") && e.Step == 2 {
					printed = e.Text[len("time="):]
				}
			}
			state = string(evidence.State)
			return "", nil
		}
		report := run(ctx, "\n subject: {sandbox: "+sandbox+"}"+steps+expectCopy, chosen)
		expectPassed(report)
		Expect(report.Clock).To(Equal(result.VirtualClock))
		then := report.StartedAt.Add(240 * time.Hour)
		Expect(strconv.ParseInt(printed, 10, 64)).To(BeNumerically("~", then.Unix(), 60))
		Expect(state).To(MatchRegexp(`creationTimestamp: "(%s|%s)`, then.Format(time.DateOnly), then.Add(time.Minute).Format(time.DateOnly)))
	}, Entry("outside a sandbox", `"off"`), Entry("in one", "closed"))

	Context("that calls a host which keeps real time", func() {
		var chosen campaign.Options
		BeforeEach(func() {
			listener, err := net.Listen("tcp", "127.0.0.1:0")
			Expect(err).NotTo(HaveOccurred())
			DeferCleanup(listener.Close)
			chosen = inScript(`exec 9<>/dev/tcp/127.0.0.1/` + strconv.Itoa(listener.Addr().(*net.TCPAddr).Port) + `; exec "$0" plain`)
		})

		It("is the real one, and the report says why", func(ctx SpecContext) {
			report := run(ctx, applied+expectCopy, chosen)
			expectPassed(report)
			Expect(report).To(And(HaveField("Clock", result.RealClock), HaveField("WhyRealClock", ContainSubstring("calls 127.0.0.1:"))))
		})

		It("is refused if a virtual one is asked for", func(ctx SpecContext) {
			chosen.Clock = result.VirtualClock
			_, err := campaign.Run(ctx, []*scenario.Scenario{testobj.Scenario(applied + expectCopy)}, chosen)
			Expect(err).To(And(BeAssignableToTypeOf(&scenario.Error{}), MatchError(ContainSubstring("--clock real"))))
		})
	})

	It("is the real one once something else has stopped it", func(ctx SpecContext) {
		report := run(ctx, applied+expectCopy, inScript(`(sleep 0.8; sleep 9 & kill -STOP $!; sleep 0.3; kill -CONT $!) & exec "$0" plain`))
		expectPassed(report)
		Expect(report).To(And(HaveField("Clock", result.RealClock), HaveField("WhyRealClock", ContainSubstring("debugger"))))
	})

	It("leaves days that cannot pass unjudged", func(ctx SpecContext) {
		chosen := options("plain")
		chosen.Clock = result.RealClock
		Expect(run(ctx, "\n given: ["+value+", "+source+"]\n steps: [passTime]", chosen).Runs).To(ConsistOf(
			And(HaveField("Outcome", result.Inconclusive), HaveField("Message", ContainSubstring("virtual clock")))))
	})
})
