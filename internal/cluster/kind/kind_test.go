package kind

import (
	"archive/tar"
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	kindexec "sigs.k8s.io/kind/pkg/exec"
)

// The specs that need a real engine are in scenarios/kind.
func TestKind(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "kind")
}

var _ = Describe("FindEngine", func() {
	var path string
	install := func(name, body string) {
		GinkgoHelper()
		Expect(os.WriteFile(filepath.Join(path, name), []byte("#!/bin/sh\n"+body+"\n"), 0o700)).To(Succeed())
	}
	BeforeEach(func() {
		path = GinkgoT().TempDir()
		GinkgoT().Setenv("PATH", path)
		GinkgoT().Setenv(engineVariable, "")
		install("docker", "echo no daemon >&2; exit 1")
	})

	It("passes over a client that has no daemon", func(ctx SpecContext) {
		install("podman", "")
		Expect(FindEngine(ctx)).To(Equal(Podman))
	})

	It("prefers Docker, unless told otherwise", func(ctx SpecContext) {
		install("docker", "")
		install("podman", "")
		Expect(FindEngine(ctx)).To(Equal(Docker))
		GinkgoT().Setenv(engineVariable, "podman")
		Expect(FindEngine(ctx)).To(Equal(Podman))
	})

	DescribeTable("takes a docker that runs podman for podman", func(ctx SpecContext, version string) {
		install("docker", "echo "+version)
		install("podman", "")
		Expect(FindEngine(ctx)).To(Equal(Podman))
	}, Entry("a script", "podman version 4.3.1"), Entry("a link", "docker version 4.3.1"))

	It("says what is wrong with each", func(ctx SpecContext) {
		Expect(FindEngine(ctx)).Error().To(MatchError(MatchRegexp(`(?s)docker ps.*no daemon.*podman ps.*not found`)))
	})
})

var _ = DescribeTable("an image's full name",
	func(name, full string) {
		Expect(qualified(name)).To(Equal(full))
		Expect(qualified(full)).To(Equal(full))
	},
	Entry(nil, "manager:v1.2", "docker.io/library/manager:v1.2"),
	Entry(nil, "team/manager", "docker.io/team/manager"),
	Entry(nil, "localhost/manager", "localhost/manager"),
	Entry(nil, "host:5000/manager", "host:5000/manager"),
	Entry(nil, "example.com/team/manager", "example.com/team/manager"),
)

var _ = Describe("an image archive", func() {
	check := func(content []byte) error {
		name := filepath.Join(GinkgoT().TempDir(), "image.tar")
		Expect(os.WriteFile(name, content, 0o600)).To(Succeed())
		return checkArchive(name)
	}
	holding := func(names ...string) []byte {
		var content bytes.Buffer
		archive := tar.NewWriter(&content)
		for _, name := range names {
			Expect(archive.WriteHeader(&tar.Header{Name: name})).To(Succeed())
		}
		Expect(archive.Close()).To(Succeed())
		return content.Bytes()
	}

	It("is in Docker's format or in OCI's", func() {
		Expect(check(holding("layer.tar", "manifest.json"))).To(Succeed())
		Expect(check(holding("./oci-layout", "./index.json"))).To(Succeed())
	})

	It("is no other file", func() {
		for _, content := range [][]byte{nil, []byte("kind: Deployment\n"), holding("bin/manager", "etc/manifest.json")} {
			Expect(check(content)).To(MatchError(ContainSubstring("image.tar is not an uncompressed image archive")))
		}
	})
})

var _ = Describe("an error of kind's", func() {
	failed := &kindexec.RunError{
		Command: []string{"podman", "run", "-e", "HTTPS_PROXY=http://me:p@ss@proxy:3128", "-e", "http_proxy=me:bare@proxy", "node@sha256:12"},
		Output:  []byte("Error: the name \"x\" is already in use by 1234\n"),
		Inner:   errors.New("exit status 125"),
	}

	It("shows the command and its output, but no proxy's password", func() {
		Expect(explain(failed)).To(MatchError(`command "podman run -e HTTPS_PROXY=http://[redacted]@proxy:3128 -e http_proxy=[redacted]@proxy ` +
			`node@sha256:12" failed with error: exit status 125: Error: the name "x" is already in use by 1234`))
	})

	It("tells when the node is somebody else's", func() {
		Expect(nameTaken(explain(failed))).To(BeTrue())
		Expect(nameTaken(explain(failed.Inner))).To(BeFalse())
	})
})
