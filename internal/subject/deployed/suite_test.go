package deployed

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// What needs a kubelet is tested in scenarios/kind.
func TestDeployed(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Deployed")
}
