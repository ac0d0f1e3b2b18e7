package proc_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/proc"
)

const parentMode = "PROC_TEST_PARENT"

func TestProc(t *testing.T) {
	if os.Getenv(parentMode) != "" {
		actAsParent(t)
	}
	defer proc.Cleanup()
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	RunSpecs(t, "proc")
}

// actAsParent prints a port, a folder, and the ids of a child and a grandchild, and waits to be killed.
func actAsParent(t *testing.T) {
	g := NewWithT(t)
	port, err := proc.FreePort()
	g.Expect(err).NotTo(HaveOccurred())
	dir, err := proc.TempDir("files")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(os.WriteFile(filepath.Join(dir, "file"), nil, 0o600)).To(Succeed())
	proc.AtExit("cp", filepath.Join(dir, "file"), os.Getenv(parentMode))
	var children []*proc.Process
	lines := make(chan string, 3)
	for range cap(lines) {
		p, err := proc.Start(shell(`trap '' TERM; sleep 600 & echo $$ $!; wait`, func(line string) { lines <- line }))
		g.Expect(err).NotTo(HaveOccurred())
		children = append(children, p)
	}
	ids := <-lines + " " + <-lines + " " + <-lines
	children[1].Stop(0)
	children[2].Pause()
	fmt.Println(port, dir, ids)
	<-children[0].Done()
}

func shell(script string, output func(string)) proc.Spec {
	return proc.Spec{Command: []string{"/bin/sh", "-c", script}, Env: []string{"PATH=" + os.Getenv("PATH")}, Output: output}
}

func start(spec proc.Spec) *proc.Process {
	GinkgoHelper()
	p, err := proc.Start(spec)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(p.Stop, time.Duration(0))
	return p
}

// state is the first letter of a process's state. A zombie, like a process that is gone, has none.
func state(pid string) string {
	output, _ := exec.Command("ps", "-o", "state=", "-p", pid).Output()
	letters := strings.TrimSpace(string(output))
	return strings.TrimPrefix(letters[:min(1, len(letters))], "Z")
}

var _ = Describe("a process", func() {
	It("has only the given environment and folder, and reports its end", func() {
		spec := shell(`echo "$A-$HOME"; ls; printf last >&2; exit 2`, nil)
		spec.Dir, spec.Env = GinkgoT().TempDir(), append(spec.Env, "A=1")
		Expect(os.WriteFile(filepath.Join(spec.Dir, "here"), nil, 0o600)).To(Succeed())
		p := start(spec)
		Eventually(p.Done()).Should(BeClosed())
		Expect(p.Tail()).To(Equal("1-\nhere\nlast"))
		Expect(p.ExitCode()).To(Equal(2))
		Expect(p.State()).To(Equal("exit status 2"))
	})

	It("does not start from a missing or empty command", func() {
		Expect(proc.Start(proc.Spec{Command: []string{"no-such-program"}})).Error().To(MatchError(exec.ErrNotFound))
		Expect(proc.Start(proc.Spec{})).Error().To(HaveOccurred())
	})

	It("takes what it forked with it", func() {
		p := start(shell(`sleep 600 & echo $!`, nil))
		Eventually(p.Done()).Should(BeClosed())
		Eventually(state).WithArguments(p.Tail()).Should(BeEmpty())
	})

	DescribeTable("takes with it what left its group, and no other's", func(end func(*proc.Process)) {
		if runtime.GOOS != "linux" {
			Skip("strays are found through /proc")
		}
		spec := shell(`(setsid sh -c 'echo $$; exec sleep 600 >/dev/null 2>&1' &); sleep 600`, nil)
		spec.KillStrays = true
		p, other := start(spec), start(spec)
		Eventually(p.Tail).ShouldNot(BeEmpty())
		Eventually(other.Tail).ShouldNot(BeEmpty())
		other.Stop(0)
		Eventually(state).WithArguments(other.Tail()).Should(BeEmpty())
		Expect(state(p.Tail())).NotTo(BeEmpty())
		end(p)
		Eventually(state).WithArguments(p.Tail()).Should(BeEmpty())
	},
		Entry("when it is stopped", func(p *proc.Process) { p.Stop(0) }),
		Entry("on Cleanup", func(*proc.Process) { proc.Cleanup() }),
	)

	It("is killed if it ignores SIGTERM", func() {
		p := start(shell(`trap '' TERM; sleep 600 & echo $!; wait`, nil))
		Eventually(p.Tail).ShouldNot(BeEmpty())
		Expect(state(p.Tail())).NotTo(BeEmpty())
		p.Stop(20 * time.Millisecond)
		Expect(p.ExitCode()).To(Equal(-1))
		Eventually(state).WithArguments(p.Tail()).Should(BeEmpty())
	})

	It("has its grace even when paused and behind a wrapper", func() {
		p := start(shell(`sh -c 'trap "sleep 0.1; echo bye; exit" TERM; echo up; while :; do sleep 0.05; done'; :`, nil))
		Eventually(p.Tail).Should(Equal("up"))
		p.Pause()
		Eventually(state).WithArguments(strconv.Itoa(p.Pid())).Should(Equal("T"))
		p.Stop(time.Minute)
		Expect(p.Tail()).To(HaveSuffix("bye"))
	})

	It("can flood its output", func() {
		var lines, longest int
		p := start(shell(`head -c 5000000 /dev/zero; echo; seq 100000`, func(line string) {
			lines, longest = lines+1, max(longest, len(line))
		}))
		Eventually(p.Done()).Should(BeClosed())
		Expect(lines).To(Equal(100001))
		Expect(longest).To(Equal(16 << 10))
		Expect(strings.Split(p.Tail(), "\n")).To(SatisfyAll(HaveLen(40), ContainElement("100000")))

		endless := start(shell(`yes`, nil))
		Eventually(endless.Tail).ShouldNot(BeEmpty())
		endless.Stop(0)
		Expect(endless.State()).To(Equal("signal: killed"))
	})

	It("shows the load of its descendants, and none while they stand still", func() {
		p := start(shell(`sh -c 'while :; do :; done' & wait`, nil))
		Eventually(p.Load).Should(SatisfyAll(HaveField("Runnable", true), HaveField("Busy", BeNumerically(">", 100*time.Millisecond))))
		p.Pause()
		Eventually(p.Load).Should(HaveField("Runnable", false))
		paused := p.Load()
		Consistently(p.Load).Should(SatisfyAll(HaveField("Runnable", false), HaveField("Busy", BeNumerically("~", paused.Busy, 20*time.Millisecond))))
		p.Resume()
		Eventually(p.Load).Should(HaveField("Busy", BeNumerically(">", paused.Busy+50*time.Millisecond)))
		p.Stop(0)
		Expect(p.Load().Busy).To(BeNumerically(">", paused.Busy))
	})
})

var _ = Describe("cleaning up", func() {
	It("happens on Cleanup, after which all works again", func() {
		for range 2 {
			dir, err := proc.TempDir("files")
			Expect(err).NotTo(HaveOccurred())
			p := start(shell(`sleep 600`, nil))
			proc.Cleanup()
			Expect(filepath.Dir(dir)).NotTo(BeAnExistingFile())
			Eventually(p.Done()).Should(BeClosed())
		}
	})

	It("happens when the parent's whole group gets SIGKILL", func() {
		temp, lastWords := GinkgoT().TempDir(), filepath.Join(GinkgoT().TempDir(), "last words")
		parent := start(proc.Spec{Command: []string{os.Args[0]}, Env: append(os.Environ(), parentMode+"="+lastWords, "TMPDIR="+temp)})
		Eventually(parent.Tail).ShouldNot(BeEmpty())
		words := strings.Fields(parent.Tail())
		Expect(words).To(HaveLen(8))
		Expect(filepath.Join(words[1], "file")).To(BeARegularFile())

		By("keeping clear of that invocation's ports meanwhile")
		for range 25000 {
			if port, err := proc.FreePort(); err != nil || strconv.Itoa(port) == words[0] {
				Fail(fmt.Sprint("got ", port, err))
			}
		}

		Expect(lastWords).NotTo(BeAnExistingFile())
		Expect(syscall.Kill(-parent.Pid(), syscall.SIGKILL)).To(Succeed())
		for _, pid := range words[2:] {
			Eventually(state).WithArguments(pid).Should(BeEmpty())
		}
		Eventually(os.ReadDir).WithArguments(temp).Should(BeEmpty())
		Expect(lastWords).To(BeARegularFile())
	})

	It("runs the commands that were not cancelled, with the caller's environment and arguments as text", func() {
		dir := GinkgoT().TempDir()
		const text = "a 'b' $(c) \"d\"\n*"
		GinkgoT().Setenv("FOLDER", dir)
		proc.AtExit("sh", "-c", `printf %s "$1" >"$FOLDER/kept"`, "sh", text)
		cancel := proc.AtExit("touch", filepath.Join(dir, "cancelled"))
		cancel()
		cancel()
		proc.Cleanup()
		Expect(os.ReadFile(filepath.Join(dir, "kept"))).To(BeEquivalentTo(text))
		Expect(os.ReadDir(dir)).To(HaveLen(1))
	})
})

var _ = It("hands out ports that differ and can be bound", func() {
	seen := map[int]bool{}
	for range 300 {
		port, err := proc.FreePort()
		Expect(err).NotTo(HaveOccurred())
		Expect(seen).NotTo(HaveKey(port))
		seen[port] = true
		listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port))
		Expect(err).NotTo(HaveOccurred())
		listener.Close()
	}
})
