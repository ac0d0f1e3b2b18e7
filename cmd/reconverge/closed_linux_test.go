package main

import (
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/subject/sandbox"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
)

var _ = Describe("The closed sandbox", func() {
	It("gives the controller --env, and neither the caller's variables nor the home folder", func() {
		if err := sandbox.Check(); err != nil {
			Skip("no sandbox here: " + err.Error())
		}
		// The API server is in the cache of the real home folder.
		cache, err := os.UserCacheDir()
		Expect(err).NotTo(HaveOccurred())
		GinkgoT().Setenv("XDG_CACHE_HOME", cache)
		GinkgoT().Setenv("HOME", filepath.Join(work, "home"))
		GinkgoT().Setenv("CLOUD_KEY", "inherited")
		config := putFile("home/.kube/config", "the user's")
		const script = `echo "[$CLOUD_KEY][$GIVEN][$(ls -A ~)]" >seen
			mkdir ~/.kube; echo mine >~/.kube/config; exec "$0" plain`
		reconverge(result.ExitPassed, "run", testobj.ScenarioFile("\n within: 1s\n steps: [{apply: "+source+"}]"),
			"--sandbox", "--env=GIVEN=yes", "--jobs=1", "--", "sh", "-c", script, quirk)
		Expect(written("seen")).To(Equal("[][yes][]\n"))
		Expect(written(config)).To(Equal("the user's"))
	})
})
