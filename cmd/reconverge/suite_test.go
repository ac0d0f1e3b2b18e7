package main

import (
	"cmp"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/reports"
)

// asProgram makes the test binary act as the program, which saves linking it again.
const asProgram = "RECONVERGE_TEST_AS_PROGRAM"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		main()
	}
	os.Exit(m.Run())
}

func TestProgram(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(30 * time.Minute)
	suite, reporter := GinkgoConfiguration()
	suite.LabelFilter = cmp.Or(suite.LabelFilter, "!soak")
	RunSpecs(t, "The reconverge program", suite, reporter)
}

var (
	quirk string
	// work is the program's folder, and temp its TMPDIR.
	work, temp string
)

var _ = BeforeSuite(func() {
	var err error
	quirk, err = gexec.Build("github.com/reconverge/reconverge/fixtures/cmd/quirk")
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(gexec.CleanupBuildArtifacts)
})

var _ = BeforeEach(func() {
	work, temp = GinkgoT().TempDir(), GinkgoT().TempDir()
	GinkgoT().Setenv("GITHUB_STEP_SUMMARY", "")
})

func start(args ...string) *gexec.Session {
	GinkgoHelper()
	return startWith(nil, args...)
}

// converse starts the program, and returns a function that presses Enter.
func converse(args ...string) (session *gexec.Session, enter func()) {
	GinkgoHelper()
	input, keys, err := os.Pipe()
	Expect(err).NotTo(HaveOccurred())
	defer input.Close()
	DeferCleanup(keys.Close)
	return startWith(input, args...), func() { Expect(keys.WriteString("\n")).To(Equal(1)) }
}

func startWith(input io.Reader, args ...string) *gexec.Session {
	GinkgoHelper()
	self, err := os.Executable()
	Expect(err).NotTo(HaveOccurred())
	cmd := exec.Command(self, args...)
	cmd.Dir, cmd.Stdin = work, input
	cmd.Env = append(os.Environ(), asProgram+"=1", "TMPDIR="+temp, "KUBECONFIG="+filepath.Join(work, "never-read"))
	session, err := gexec.Start(cmd, GinkgoWriter, GinkgoWriter)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() { session.Kill().Wait() })
	return session
}

// reconverge runs the program to its end, holds it to an exit status, and returns all that it printed.
func reconverge(status int, args ...string) string {
	GinkgoHelper()
	session := start(args...).Wait()
	Expect(session.ExitCode()).To(Equal(status))
	Expect(os.ReadDir(temp)).To(BeEmpty())
	return string(session.Out.Contents()) + string(session.Err.Contents())
}

// processes lists the id and the command line of every process.
func processes() ([]byte, error) {
	return exec.Command("ps", "-ww", "-A", "-o", "pid=", "-o", "args=").Output()
}

// written returns the content of a file in the program's folder.
func written(path ...string) string {
	GinkgoHelper()
	content, err := os.ReadFile(filepath.Join(work, filepath.Join(path...)))
	Expect(err).NotTo(HaveOccurred())
	return string(content)
}

func report(dir string) *result.Report {
	GinkgoHelper()
	read, err := reports.Read(filepath.Join(work, dir))
	Expect(err).NotTo(HaveOccurred())
	return read
}
