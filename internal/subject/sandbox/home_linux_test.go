package sandbox_test

import (
	"net/netip"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/proc"
	"github.com/reconverge/reconverge/internal/subject/sandbox"
)

var _ = Describe("A hidden home folder", func() {
	const list = `cd; find . -type f | sort; echo changed >.kube/config`
	var home string
	write := func(name, content string) string {
		path := filepath.Join(home, name)
		Expect(os.MkdirAll(filepath.Dir(path), 0o700)).To(Succeed())
		Expect(os.WriteFile(path, []byte(content), 0o700)).To(Succeed())
		return path
	}
	visible := func(command ...string) (files []string) {
		GinkgoHelper()
		child, box, err := sandbox.Start(proc.Spec{Command: command, Env: os.Environ()}, sandbox.Options{
			Hostname: "pod-1", IP: netip.MustParseAddr("198.19.0.1"), Dir: GinkgoT().TempDir(),
			Mentions: command, HidesHome: true,
		})
		Expect(err).NotTo(HaveOccurred())
		defer box.Close()
		Eventually(child.Done()).Should(BeClosed())
		for _, word := range strings.Fields(child.Tail()) {
			if name, found := strings.CutPrefix(word, "./"); found {
				files = append(files, name)
			}
		}
		Expect(os.ReadFile(filepath.Join(home, ".kube/config"))).To(BeEquivalentTo("the user's"))
		return files
	}
	BeforeEach(func() {
		home = GinkgoT().TempDir()
		GinkgoT().Setenv("HOME", home)
		write(".kube/config", "the user's")
		write(".local/share/keyring", "")
		write("src/other/.env", "")
		GinkgoT().Chdir(filepath.Dir(write("src/project/go.mod", "")))
	})

	It("shows only the project and what the command names", func() {
		write("certs/other.pem", "")
		Expect(visible("sh", "-c", list, "--ca="+write("certs/ca.pem", ""))).
			To(ConsistOf("src/project/go.mod", "certs/ca.pem"))
	})

	It("shows a program that is installed there, behind a link, with its interpreter and libraries", func() {
		interpreter := write(".tools/lang/1.0/bin/lang", "#!/bin/sh\n"+list)
		write(".tools/lang/1.0/lib/core", "")
		write(".tools/credentials", "")
		write(".local/lib/package", "")
		program := write("apps/manager", "#!"+interpreter+"\n")
		bin := filepath.Dir(write(".local/bin/helper", ""))
		Expect(os.Symlink(program, filepath.Join(bin, "manager"))).To(Succeed())
		GinkgoT().Setenv("PATH", bin+":"+os.Getenv("PATH"))
		Expect(visible("manager")).To(ConsistOf("src/project/go.mod", "apps/manager",
			".local/bin/helper", ".local/lib/package", ".tools/lang/1.0/bin/lang", ".tools/lang/1.0/lib/core"))
	})

	It("keeps its settings hidden where it is the current folder", func() {
		GinkgoT().Chdir(home)
		Expect(visible("sh", "-c", list, home)).To(ConsistOf("src/project/go.mod", "src/other/.env"))
	})
})
