package envtest

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("The controller manager", func() {
	const program = "#!/bin/sh\n"
	var assets, checksum string
	var releases *httptest.Server
	BeforeEach(func() {
		if runtime.GOOS != "linux" {
			Skip("Kubernetes releases its servers only for Linux")
		}
		assets, checksum = GinkgoT().TempDir(), fmt.Sprintf("%x", sha256.Sum256([]byte(program)))
		Expect(os.WriteFile(filepath.Join(assets, apiServerName), []byte(program+"echo Kubernetes v1.31.4"), 0o700)).To(Succeed())
		GinkgoT().Setenv("KUBEBUILDER_ASSETS", assets)
		GinkgoT().Setenv("XDG_CACHE_HOME", GinkgoT().TempDir())
		GinkgoT().Setenv("PATH", GinkgoT().TempDir())
		releases = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch strings.TrimPrefix(r.URL.Path, "/v1.31.4/bin/linux/"+runtime.GOARCH+"/"+managerName) {
			case "":
				fmt.Fprint(w, program)
			case ".sha256":
				fmt.Fprint(w, checksum)
			default:
				http.NotFound(w, r)
			}
		}))
		DeferCleanup(releases.Close)
	})

	It("is the one beside the API server", func(ctx SpecContext) {
		Expect(os.WriteFile(filepath.Join(assets, managerName), []byte(program), 0o700)).To(Succeed())
		Expect(Options{}.findManager(ctx, releases.URL)).To(Equal(filepath.Join(assets, managerName)))
	})

	It("is otherwise installed once, in the API server's version", func(ctx SpecContext) {
		path, err := Options{}.findManager(ctx, releases.URL)
		Expect(err).NotTo(HaveOccurred())
		Expect(os.ReadFile(path)).To(BeEquivalentTo(program))
		releases.Close()
		Expect(Options{}.findManager(ctx, releases.URL)).To(Equal(path))
	})

	It("is refused if it does not match its checksum", func(ctx SpecContext) {
		checksum = "0000"
		Expect(Options{}.findManager(ctx, releases.URL)).Error().To(MatchError(ContainSubstring("does not match its checksum")))
	})
})
