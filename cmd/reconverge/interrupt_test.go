package main

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	"github.com/reconverge/reconverge/internal/model/result"
)

var _ = Describe("A signal before the runs", func() {
	// awaitReader returns once the program has opened a new pipe, which then stays open.
	awaitReader := func(args ...string) (*gexec.Session, *os.File) {
		GinkgoHelper()
		Expect(syscall.Mkfifo(filepath.Join(work, "pipe"), 0o600)).To(Succeed())
		session := start(args...)
		var pipe *os.File
		Eventually(func() (err error) {
			pipe, err = os.OpenFile(filepath.Join(work, "pipe"), os.O_WRONLY|syscall.O_NONBLOCK, 0)
			return err
		}, time.Minute).Should(Succeed())
		DeferCleanup(func() { pipe.Close() })
		return session, pipe
	}

	DescribeTable("ends a read from a pipe", func(signal syscall.Signal, args ...string) {
		session, _ := awaitReader(args...)
		Eventually(session.Signal(signal), time.Minute).Should(gexec.Exit(result.ExitInconclusive))
		Expect(os.ReadDir(temp)).To(BeEmpty())
	},
		Entry(nil, syscall.SIGTERM, "run", "pipe", "--", "true"),
		Entry(nil, syscall.SIGINT, "explore", "--config=pipe", "--", "true"),
		Entry(nil, syscall.SIGHUP, "export", "kuttl", "pipe", "--out=suite"),
	)

	It("ends a chart that loops", func() {
		putFile("chart/Chart.yaml", "{apiVersion: v2, name: loop, version: 1.0.0}")
		putFile("chart/templates/a.yaml", strings.Repeat("{{range until 9999}}", 3)+strings.Repeat("{{end}}", 3))
		session, values := awaitReader("explore", "--install=chart", "--values=pipe",
			"--manifests="+putFile("a.yaml", source), "--", "true")
		Expect(values.Close()).To(Succeed())
		Eventually(session.Terminate(), time.Minute).Should(gexec.Exit(result.ExitInconclusive))
	})
})
