package yamltree_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

func TestYAMLTree(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "YAMLTree")
}
