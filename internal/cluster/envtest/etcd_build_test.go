package envtest

import (
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("The etcd of the Go API", func() {
	var root string
	BeforeEach(func() {
		var err error
		root, err = filepath.Abs("../../..")
		Expect(err).NotTo(HaveOccurred())
		GinkgoT().Chdir(GinkgoT().TempDir())
	})

	It("is built from this module's source, from a folder outside any module", func() {
		Expect(findOwnModule(ctx)).To(Equal(root))
	})

	It("is etcd's own program, in the version that this module requires, where that source will not do", func() {
		Expect(os.ReadFile(filepath.Join(root, "go.mod"))).To(ContainSubstring(stockEtcdModule + " " + stockEtcdVersion + "\n"))
		home := GinkgoT().TempDir()
		GinkgoT().Setenv("HOME", home)
		GinkgoT().Setenv("XDG_CACHE_HOME", home)
		GinkgoT().Setenv("PATH", scripts(map[string]string{"go": `
grep -q '^require ` + stockEtcdModule + `' go.mod || exit 1
while [ "$1" != -o ]; do shift; done
mkdir -p "${2%/*}" && printf '#!/bin/sh\necho "%s with $1"; exit 1' "$3" >"$2" && chmod +x "$2"`})+":"+os.Getenv("PATH"))
		_, _, err := New(Options{}).runBuiltEtcd(ctx, home)
		Expect(err).To(MatchError(ContainSubstring(stockEtcdModule + " with --data-dir")))
	})
})
