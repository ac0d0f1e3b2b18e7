package envtest

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha512"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/proc"
)

func TestEnvtest(t *testing.T) {
	defer proc.Cleanup()
	RegisterFailHandler(Fail)
	RunSpecs(t, "envtest")
}

var ctx = context.Background()

// scripts makes a folder of shell scripts.
func scripts(bodies map[string]string) string {
	dir := GinkgoT().TempDir()
	for name, body := range bodies {
		Expect(os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+body), 0o700)).To(Succeed())
	}
	return dir
}

var _ = Describe("Assets", func() {
	var home string
	var server *httptest.Server
	BeforeEach(func() {
		home = GinkgoT().TempDir()
		GinkgoT().Setenv("HOME", home)
		GinkgoT().Setenv("XDG_CACHE_HOME", home)
		GinkgoT().Setenv("KUBEBUILDER_ASSETS", "")
		server = serveReleases()
		DeferCleanup(server.Close)
		DeferCleanup(func(index string) { releaseIndex = index }, releaseIndex)
		releaseIndex = server.URL + "/bad"
	})
	useMicromamba := func(body string) {
		GinkgoT().Setenv("PATH", scripts(map[string]string{"micromamba": body})+":"+os.Getenv("PATH"))
	}
	const install = `while [ "$1" != --prefix ]; do shift; done; mkdir "$2" "$2/bin" && touch "$2/bin/kube-apiserver"`

	It("takes KUBEBUILDER_ASSETS, or says what it lacks", func() {
		dir := scripts(map[string]string{apiServerName: ""})
		GinkgoT().Setenv("KUBEBUILDER_ASSETS", dir)
		Expect(Assets(ctx, nil)).To(Equal(dir))
		GinkgoT().Setenv("KUBEBUILDER_ASSETS", home)
		Expect(Assets(ctx, nil)).Error().To(MatchError(ContainSubstring("no executable kube-apiserver")))
	})

	It("installs the version that is asked for, unless KUBEBUILDER_ASSETS has it", func() {
		own := scripts(map[string]string{apiServerName: "echo Kubernetes v1.31.2"})
		GinkgoT().Setenv("KUBEBUILDER_ASSETS", own)
		useMicromamba(`echo "$@" >>"$HOME/conda"; ` + install)
		Expect(Options{Version: "1.31"}.Assets(ctx)).To(Equal(own))
		Expect(Options{Version: "1.3"}.Assets(ctx)).To(HavePrefix(home))
		Expect(os.ReadFile(filepath.Join(home, "conda"))).To(MatchRegexp(`kubernetes-server=1\.3\b`))
	})

	It("installs once for several callers on a cold cache", func() {
		useMicromamba(`sleep 0.2; ` + install)
		notices := make(chan string, 4)
		var callers sync.WaitGroup
		for range cap(notices) {
			callers.Go(func() {
				defer GinkgoRecover()
				dir, err := Assets(ctx, func(notice string) { notices <- notice })
				Expect(err).NotTo(HaveOccurred())
				Expect(filepath.Join(dir, apiServerName)).To(SatisfyAll(HavePrefix(home), BeARegularFile()))
			})
		}
		callers.Wait()
		Expect(notices).To(HaveLen(1))
	})

	It("shows why an installation failed, and does not trust its remains", func() {
		useMicromamba(install + `; echo no space left; exit 1`)
		Expect(Assets(ctx, nil)).Error().To(MatchError(ContainSubstring("no space left")))
		Expect(Assets(ctx, nil)).Error().To(HaveOccurred())
		useMicromamba(install)
		Expect(Assets(ctx, nil)).To(BeADirectory())
	})

	It("downloads a release where conda-forge has none, and does not ask again", func() {
		releaseIndex = server.URL + "/good"
		useMicromamba(`echo asked >>"$HOME/conda"; echo kubernetes-server does not exist; exit 1`)
		for range 2 {
			Expect(Assets(ctx, nil)).To(ContainSubstring("envtest-"))
		}
		Expect(os.ReadFile(filepath.Join(home, "conda"))).To(BeEquivalentTo("asked\n"))
	})

	It("downloads a release, checks its hash and keeps it", func() {
		Expect(cached(ctx, nil, downloadSource(server.URL+"/bad", defaultSeries))).Error().To(MatchError(ContainSubstring("checksum")))
		dir, err := cached(ctx, nil, downloadSource(server.URL+"/good", defaultSeries))
		Expect(err).NotTo(HaveOccurred())
		Expect(filepath.Join(dir, apiServerName)).To(BeARegularFile())
		Expect(os.ReadFile(filepath.Join(home, "calls"))).To(MatchRegexp(`^(.*/etcd .*--(help|version).*\n)+$`), "nothing else may be run")

		server.Close()
		Expect(cached(ctx, nil, downloadSource(server.URL+"/good", defaultSeries))).To(Equal(dir))
	})
})

// serveReleases has an index at /good, and one with a wrong hash at /bad.
func serveReleases() *httptest.Server {
	archive := releaseArchive()
	hash := sha512.Sum512(archive)
	mux := http.NewServeMux()
	server := httptest.NewServer(mux)
	for path, hash := range map[string][]byte{"/good": hash[:], "/bad": hash[1:]} {
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, `releases: {v1.34.1: {envtest-v1.34.1-%s-%s.tar.gz: {hash: "%x", selfLink: "%s/archive"}}}`,
				runtime.GOOS, runtime.GOARCH, hash, server.URL)
		})
	}
	mux.HandleFunc("/archive", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(archive) })
	return server
}

// releaseArchive holds programs that only note how they were called.
func releaseArchive() []byte {
	const script = "#!/bin/sh\necho \"$0 $*\" >> \"$HOME/calls\"\n"
	var buffer bytes.Buffer
	compressed := gzip.NewWriter(&buffer)
	files := tar.NewWriter(compressed)
	for _, name := range []string{"etcd", apiServerName, "kubectl"} {
		Expect(files.WriteHeader(&tar.Header{Name: "controller-tools/envtest/" + name, Mode: 0o755, Size: int64(len(script))})).To(Succeed())
		Expect(files.Write([]byte(script))).To(Equal(len(script)))
	}
	Expect(files.Close()).To(Succeed())
	Expect(compressed.Close()).To(Succeed())
	return buffer.Bytes()
}
