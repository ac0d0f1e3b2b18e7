package reports_test

import (
	"fmt"
	"io"
	"os"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sys/unix"

	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/reports"
)

// onTerminal returns what a short invocation shows on a terminal of 50 columns.
func onTerminal() string {
	GinkgoHelper()
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	Expect(err).NotTo(HaveOccurred())
	defer screen.Close()
	Expect(unix.IoctlSetPointerInt(int(screen.Fd()), unix.TIOCSPTLCK, 0)).To(Succeed())
	Expect(unix.IoctlSetWinsize(int(screen.Fd()), unix.TIOCSWINSZ, &unix.Winsize{Row: 24, Col: 50})).To(Succeed())
	number, err := unix.IoctlGetUint32(int(screen.Fd()), unix.TIOCGPTN)
	Expect(err).NotTo(HaveOccurred())
	terminal, err := os.OpenFile(fmt.Sprintf("/dev/pts/%d", number), os.O_WRONLY|unix.O_NOCTTY, 0)
	Expect(err).NotTo(HaveOccurred())

	go func() {
		defer terminal.Close()
		progress := reports.NewProgress(terminal)
		progress.Planned(12)
		progress.Phase("a\nb" + strings.Repeat("界", 40))
		progress.Finished(result.Run{Outcome: result.Failed})
		progress.Found(result.Finding{ID: "id", Class: result.Crash, Message: "It panicked."})
		progress.Close()
		progress.Phase("too late")
	}()
	shown, _ := io.ReadAll(screen) // A terminal ends with an error, not with EOF.
	return string(shown)
}

var _ = Describe("Progress, on a terminal", func() {
	const erase = "\r\x1b[K"
	BeforeEach(func() {
		GinkgoT().Setenv("CI", "")
		GinkgoT().Setenv("NO_COLOR", "")
		GinkgoT().Setenv("TERM", "xterm")
	})

	It("keeps one line that fits, makes way for a finding, and clears it", func() {
		shown := onTerminal()
		Expect(shown).To(And(
			ContainSubstring("1/12 runs, 1 failed"), ContainSubstring(erase+"\x1b[1;31mFound crash"), HaveSuffix(erase)))
		for line := range strings.SplitSeq(shown, erase) {
			if strings.HasPrefix(line, "[") {
				Expect(line).NotTo(ContainSubstring("\n"))
				Expect(len(strings.ReplaceAll(line, "界", "xx"))).To(BeNumerically("<", 50))
			}
		}
	})

	It("has no colour with NO_COLOR, and no live line with CI", func() {
		GinkgoT().Setenv("NO_COLOR", "1")
		Expect(onTerminal()).To(And(ContainSubstring(erase+"Found crash"), Not(MatchRegexp(`\x1b\[[0-9;]*m`))))
		GinkgoT().Setenv("CI", "true")
		Expect(onTerminal()).To(And(HavePrefix("Found crash"), Not(ContainSubstring("runs"))))
	})
})
