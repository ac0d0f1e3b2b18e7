package clock_test

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sys/unix"

	"github.com/reconverge/reconverge/internal/clock"
	"github.com/reconverge/reconverge/internal/proc"
)

var (
	past   = time.Date(2001, time.March, 1, 0, 0, 0, 0, time.UTC)
	future = time.Date(2090, time.March, 1, 0, 0, 0, 0, time.UTC)
)

const printHours = `echo $(($(date +%s) / 3600))`

func hoursOf(t time.Time) string { return strconv.FormatInt(t.Unix()/3600, 10) }

var _ = BeforeSuite(func() {
	SetDefaultEventuallyTimeout(time.Minute)
	SetDefaultEventuallyPollingInterval(time.Millisecond)
	DeferCleanup(proc.Cleanup)
})

func newClock(start time.Time) clock.Clock {
	GinkgoHelper()
	c, err := clock.New(start)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(c.Close)
	return c
}

func start(host proc.Host, dir, text string) *proc.Process {
	GinkgoHelper()
	child, err := proc.Start(proc.Spec{Command: []string{"bash", "-c", text}, Dir: dir, Env: os.Environ(), Host: host})
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(child.Stop, time.Duration(0))
	return child
}

func script(c clock.Clock, dir, text string) *proc.Process { return start(c.Host(), dir, text) }

func blocked(c clock.Clock) (sight clock.Sight) {
	GinkgoHelper()
	Eventually(func() bool { sight = c.Look(); return sight.Blocked }).Should(BeTrue())
	Expect(sight.Unfit).NotTo(HaveOccurred())
	return sight
}

// runOut advances the clock whenever all is blocked: to the next timer, or by a stride that grows where timers tick.
func runOut(c clock.Clock, child *proc.Process, longest time.Duration) {
	GinkgoHelper()
	for stride, began := time.Millisecond, c.Now(); ; stride = min(2*stride, longest) {
		sight := blocked(c)
		if child.Finished() {
			return
		}
		Expect(c.Now().Sub(began)).To(BeNumerically("<", 100*time.Hour), child.Tail())
		c.Jump(max(stride, min(sight.NextTimer, longest)))
	}
}

// sleeper is blocked until wake, which returns once it has begun to wait for an hour, unseen by the clock.
func sleeper(c clock.Clock) (child *proc.Process, wake func()) {
	GinkgoHelper()
	pipe := filepath.Join(GinkgoT().TempDir(), "pipe")
	Expect(unix.Mkfifo(pipe, 0o600)).To(Succeed())
	child = script(c, filepath.Dir(pipe), "exec <>pipe; read -r; echo awake; read -r -t 3600")
	blocked(c)
	return child, func() {
		Expect(os.WriteFile(pipe, []byte("\n"), 0o600)).To(Succeed())
		Eventually(child.Tail).Should(Equal("awake"))
		Eventually(child.Load).Should(HaveField("Threads", HaveEach(HaveField("State", byte('S')))))
	}
}

var _ = Describe("A clock", func() {
	It("all but stands still until it is advanced", func() {
		c, began := newClock(past), time.Now()
		blocked(c)
		Expect(c.Now().Sub(past)).To(BeNumerically("<", time.Since(began)/32+time.Millisecond))
		c.Advance(time.Hour)
		Expect(c.Now()).To(BeTemporally("~", past.Add(time.Hour), time.Second))
	})

	It("tells the next timer, and ends no wait before its time", func() {
		c := newClock(past)
		child := script(c, "", "sleep 7200; "+printHours)
		Expect(blocked(c).NextTimer).To(BeNumerically("~", 2*time.Hour, time.Second))
		c.Jump(time.Hour)
		Expect(blocked(c).NextTimer).To(BeNumerically("~", time.Hour, time.Second))
		Expect(child.Tail()).To(BeEmpty())
		c.Jump(time.Hour)
		blocked(c)
		Expect(child.Tail()).To(Equal(hoursOf(past.Add(2 * time.Hour))))
	})

	DescribeTable("dates a wait that began between a look and a jump from before the jump", func(jump func(clock.Clock, *proc.Process)) {
		c := newClock(past)
		child, wake := sleeper(c)
		wake()
		jump(c, child)
		blocked(c)
		Expect(child.Finished()).To(BeTrue())
	},
		Entry("in a process that is on time", func(c clock.Clock, _ *proc.Process) { c.Jump(2 * time.Hour) }),
		Entry("in one that catches up", func(c clock.Clock, child *proc.Process) { c.Jump(2*time.Hour, child); c.CatchUp() }),
	)

	It("dates a wait that began between a jump and a look from after the jump", func() {
		c := newClock(past)
		_, wake := sleeper(c)
		c.Jump(2 * time.Hour)
		wake()
		Expect(blocked(c).NextTimer).To(BeNumerically("~", time.Hour, time.Second))
	})

	It("covers forks, programs that are found after failed execs, and processes that start later", func() {
		c := newClock(past)
		c.Jump(5 * time.Hour)
		child := script(c, "", `(sleep 3600; printf '%(%s)T' -1 > /dev/null; env PATH=/nowhere:$PATH env sleep 3600) & wait; `+printHours)
		runOut(c, child, time.Hour)
		Expect(child.Tail()).To(Equal(hoursOf(past.Add(7 * time.Hour))))
	})

	It("leaves a process its exit status, and its end by a signal", func() {
		c := newClock(past)
		exits, killed := script(c, "", "exec sh -c 'sleep 3600; exit 7'"), script(c, "", "exec sleep 999999")
		runOut(c, exits, time.Hour)
		killed.Stop(time.Minute)
		Expect(exits.ExitCode()).To(Equal(7))
		Expect(killed.Signal()).To(Equal(syscall.SIGTERM))
	})

	It("is not blocked while a thread works", func() {
		c := newClock(past)
		script(c, "", "while :; do :; done")
		Consistently(c.Look).Should(HaveField("Blocked", BeFalse()))
	})

	It("goes on beside a paused process, which wakes late", func() {
		c := newClock(past)
		child := script(c, "", "sleep 3600; "+printHours)
		blocked(c)
		child.Pause()
		Eventually(child.Load).Should(HaveField("Threads", HaveEach(HaveField("State", byte('T')))))
		c.Jump(3 * time.Hour)
		blocked(c)
		Expect(child.Tail()).To(BeEmpty())
		child.Resume()
		blocked(c)
		Expect(child.Tail()).To(Equal(hoursOf(past.Add(3 * time.Hour))))
	})

	It("gives a late process the time only when it catches up", func() {
		c := newClock(past)
		first, late := script(c, "", "sleep 3600"), script(c, "", "sleep 3600")
		blocked(c)
		c.Jump(time.Hour, late)
		blocked(c)
		Expect([]bool{first.Finished(), late.Finished()}).To(Equal([]bool{true, false}))
		Expect(c.CatchUp()).To(BeTrue())
		blocked(c)
		Expect(late.Finished()).To(BeTrue())
		Expect(c.CatchUp()).To(BeFalse())
	})

	It("counts the bytes of each connection", func() {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		Expect(err).NotTo(HaveOccurred())
		defer listener.Close()
		c, port := newClock(past), listener.Addr().(*net.TCPAddr).AddrPort()
		script(c, "", "exec 3<>/dev/tcp/127.0.0.1/"+strconv.Itoa(int(port.Port()))+"; printf hello >&3; exec sleep 3600")
		conn, err := listener.Accept()
		Expect(err).NotTo(HaveOccurred())
		defer conn.Close()
		Expect(conn.Write([]byte("hi"))).To(Equal(2))
		Expect(blocked(c).Sockets).To(ConsistOf(And(HaveField("Peer", port), HaveField("Sent", uint64(5)), HaveField("Received", uint64(2)))))
	})

	It("lets a debugger attach, and says so", func() {
		c := newClock(past)
		child := script(c, "", "exec sleep 3600")
		blocked(c)
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		Expect(unix.PtraceAttach(child.Pid())).To(Succeed())
		Eventually(c.Look).Should(HaveField("Unfit", MatchError(ContainSubstring("debugger"))))
	})

	It("lends a dial its time of day, and leaves it its timers", func() {
		var dial clock.Dial
		c, dir := newClock(future), GinkgoT().TempDir()
		start(dial.Host(), dir, `while sleep 0.01; do printf '%(%Y)T' -1 > next; mv next year; done`)
		year := func() (string, error) { text, err := os.ReadFile(filepath.Join(dir, "year")); return string(text), err }
		thisYear := strconv.Itoa(time.Now().Year())
		Eventually(year).Should(Equal(thisYear))
		c.Lead(&dial)
		Eventually(year).Should(Equal("2090"))
		c.Close()
		Eventually(year).Should(Equal(thisYear))
	})

	It("needs no root", func() {
		if os.Geteuid() != 0 {
			Skip("the other specs have shown that")
		}
		const nobody = 65534
		// Through its descriptor the program is in reach, wherever it lies.
		self := exec.Command("/proc/self/exe", "-ginkgo.focus=covers forks|counts the bytes|paused process")
		self.Dir, self.Env = "/", []string{"PATH=/usr/bin:/bin"}
		self.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		output, err := self.CombinedOutput()
		Expect(err).NotTo(HaveOccurred(), string(output))
		Expect(string(output)).To(ContainSubstring("3 Passed"))
	})
})
