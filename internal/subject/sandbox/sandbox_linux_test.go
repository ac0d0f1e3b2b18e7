package sandbox_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/proc"
	"github.com/reconverge/reconverge/internal/subject/sandbox"
)

var _ = Describe("A sandbox", func() {
	var (
		options    sandbox.Options
		unanswered chan string
		self       string
	)
	BeforeEach(func() {
		self, unanswered = must(os.Executable()), make(chan string, 100)
		options = sandbox.Options{
			Hostname: "pod-1", IP: netip.MustParseAddr("198.19.0.1"), Dir: GinkgoT().TempDir(),
			Route:      func(context.Context, string, int) sandbox.Handler { return nil },
			Unanswered: func(target string) { unanswered <- target },
		}
	})
	start := func(command ...string) (*proc.Process, *sandbox.Sandbox) {
		GinkgoHelper()
		child, box, err := sandbox.Start(proc.Spec{Command: command, Env: os.Environ(), KillStrays: true}, options)
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(box.Close)
		DeferCleanup(child.Stop, time.Duration(0))
		return child, box
	}
	output := func(command ...string) []string {
		GinkgoHelper()
		child, _ := start(command...)
		Eventually(child.Done()).Should(BeClosed())
		return strings.Split(child.Tail(), "\n")
	}
	folderWith := func(name, content string) string {
		dir := GinkgoT().TempDir()
		Expect(os.WriteFile(filepath.Join(dir, name), []byte(content+"\n"), 0o600)).To(Succeed())
		return dir
	}
	echoServer := func() string {
		listener := must(net.Listen("tcp", "127.0.0.1:0"))
		DeferCleanup(listener.Close)
		go sandbox.Serve(listener, echo)
		return listener.Addr().String()
	}

	It("shows files at any path, and writes nothing to the machine's folders", func() {
		users := folderWith("own", "the user's")
		options.Mentions = []string{"--config=" + users}
		options.Mounts = map[string]string{
			"/reconverge-test":             folderWith("a", "in the root"),
			"/reconverge-test/below":       folderWith("b", "in a volume"),
			"/var/run/reconverge-test/x":   folderWith("c", "behind a link"),
			"/etc/reconverge-test.conf":    filepath.Join(folderWith("d", "one file"), "d"),
			filepath.Join(users, "volume"): folderWith("e", "beside the user's"),
		}
		Expect(output("sh", "-c", `cat /reconverge-test/a /reconverge-test/below/b /var/run/reconverge-test/x/c /etc/reconverge-test.conf "$0/volume/e" "$0/own"
			test -s /etc/passwd && uname -n && id -u; echo >/tmp/reconverge-test`, users)).To(Equal([]string{
			"in the root", "in a volume", "behind a link", "one file", "beside the user's", "the user's", "pod-1", strconv.Itoa(os.Getuid()),
		}))
		for _, path := range []string{"/reconverge-test", "/var/run/reconverge-test", "/etc/reconverge-test.conf", "/tmp/reconverge-test", users + "/volume"} {
			Expect(path).NotTo(BeAnExistingFile())
		}
	})

	It("hides under a volume all that the command does not name", func() {
		users := folderWith("named", "")
		Expect(os.WriteFile(filepath.Join(users, "other"), nil, 0o600)).To(Succeed())
		options.Mounts, options.Mentions = map[string]string{users: folderWith("ours", "")}, []string{"cat '" + users + "/named'"}
		Expect(output("ls", users)).To(ConsistOf("named", "ours"))
	})

	It("leads names and addresses to whoever answers them, and refuses and tells the rest", func() {
		shared, private := echoServer(), echoServer()
		options.Shared = []string{shared}
		options.Route = func(_ context.Context, host string, port int) sandbox.Handler {
			if host == "db.team.svc" && port != 81 || host == "198.18.0.7" {
				return sandbox.To(private)
			}
			return nil
		}
		Expect(output(self, "call", shared, "db.team.svc:8080", "DB.team.svc.:6379", "198.18.0.7:80", "db.team.svc:81", "cloud.test:8080", "192.0.2.1:443", private)).To(Equal([]string{
			"listening", shared + " echoes true", "db.team.svc:8080 echoes true", "DB.team.svc.:6379 echoes true", "198.18.0.7:80 echoes true",
			"db.team.svc:81 connection refused", "cloud.test:8080 connection refused", "192.0.2.1:443 connection refused", private + " connection refused",
		}))
		for _, target := range []string{"db.team.svc:81", "cloud.test:8080", "192.0.2.1:443", private} {
			Eventually(unanswered).Should(Receive(Equal(target)))
		}
		Expect(unanswered).NotTo(Receive())
	})

	It("gives each process its own ports, which only the harness reaches", func() {
		port := must(proc.FreePort())
		for _, host := range []string{"", "127.0.0.1"} {
			options.Dir = GinkgoT().TempDir()
			child, box := start(self, "serve", fmt.Sprint(host, ":", port))
			Eventually(child.Tail).Should(Equal("listening"))
			Expect(box.Dial(port + 1)).Error().To(MatchError(syscall.ECONNREFUSED))
			conn := must(box.Dial(port))
			must(io.WriteString(conn, "hello"))
			Expect(conn.(*net.TCPConn).CloseWrite()).To(Succeed())
			Expect(io.ReadAll(conn)).To(BeEquivalentTo("hello"))
		}
		Expect(net.Dial("tcp", fmt.Sprint("127.0.0.1:", port))).Error().To(MatchError(syscall.ECONNREFUSED))
		Expect(unanswered).NotTo(Receive())
	})

	It("leaves a process its signals, its exit status and its meter", func() {
		child, _ := start("sh", "-c", `trap 'exit 7' TERM; echo up; while :; do :; done`)
		Eventually(child.Tail).Should(Equal("up"))
		Expect(child.Load().Runnable).To(BeTrue())
		child.Pause()
		Eventually(child.Load).Should(HaveField("Runnable", false))
		child.Stop(time.Minute)
		Expect(child.ExitCode()).To(Equal(7))

		options.Dir = GinkgoT().TempDir()
		child, _ = start("sh", "-c", `kill -KILL $$`)
		Eventually(child.Signal).Should(Equal(syscall.SIGKILL))
	})

	It("says what it could not set up", func() {
		options.Mounts = map[string]string{"/data": "/no/such/folder"}
		_, _, err := sandbox.Start(proc.Spec{Command: []string{"true"}}, options)
		Expect(err).To(MatchError(ContainSubstring("mount /data")))
	})

	It("says how to get it where namespaces are refused", func() {
		cmd := exec.Command("sh", "-c", `echo 0 >/proc/sys/user/max_user_namespaces && exec "$0" check`, self)
		cmd.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags:  syscall.CLONE_NEWUSER,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}, GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
		}
		Expect(string(must(cmd.Output()))).To(MatchRegexp(`^make the namespaces: .*sudo sysctl -w user.max_user_namespaces=\d+\n$`))
	})

	It("does all this for a user who is not root", func() {
		if os.Getuid() != 0 {
			Skip("this user is not root")
		}
		const nobody = 65534
		dir := must(os.MkdirTemp("/tmp", "nobody"))
		DeferCleanup(os.RemoveAll, dir)
		Expect(os.Chown(dir, nobody, nobody)).To(Succeed())
		Expect(os.WriteFile(filepath.Join(dir, "suite"), must(os.ReadFile(self)), 0o755)).To(Succeed())
		cmd := exec.Command(filepath.Join(dir, "suite"), "-ginkgo.no-color")
		cmd.Dir, cmd.Env = dir, []string{"PATH=/usr/bin:/bin", "TMPDIR=" + dir}
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		printed, err := cmd.CombinedOutput()
		Expect(err).NotTo(HaveOccurred(), "%s", printed)
		Expect(string(printed)).To(ContainSubstring("0 Failed | 0 Pending | 1 Skipped"))
	})
})
