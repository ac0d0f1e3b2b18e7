package main

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

func TestGenpublic(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Genpublic")
}

var _ = It("The public copies of the model are up to date", func() {
	for _, c := range copies {
		committed, err := os.ReadFile(filepath.Join("../..", c.file))
		Expect(err).NotTo(HaveOccurred())
		Expect(c.generate("../..")).To(Equal(committed), "run: make generate")
	}
})
