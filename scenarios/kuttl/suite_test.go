package kuttl_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/proc"
	"github.com/reconverge/reconverge/internal/testkit/testenv"
)

var (
	root, _   = filepath.Abs("../..")
	reference = []string{filepath.Join(root, "bin/apikey-controller")}
	specimen  = []string{filepath.Join(root, "bin/apikey-specimen"), "no-secret-watch"}
	// tools returns kuttl and its environment. It builds nothing until a spec asks.
	tools func() (string, []string)
)

func TestKuttl(t *testing.T) {
	if GinkgoLabelFilter() == "" {
		t.Skip("run make kuttl")
	}
	defer proc.Cleanup()
	assets := t.TempDir()
	tools = sync.OnceValues(func() (string, []string) {
		kuttl, env, err := testenv.Kuttl(t.Context(), root, assets)
		Expect(err).NotTo(HaveOccurred())
		return kuttl, append(env, "PATH="+assets+string(os.PathListSeparator)+os.Getenv("PATH"))
	})
	RegisterFailHandler(Fail)
	RunSpecs(t, "kuttl")
}

// run returns the exit status and output of a command. It runs in a folder of its own, because kuttl writes a kubeconfig there.
func run(ctx context.Context, env []string, args ...string) (int, string) {
	GinkgoHelper()
	_, toolEnv := tools()
	command := exec.CommandContext(ctx, args[0], args[1:]...)
	command.Dir = GinkgoT().TempDir()
	command.Env = slices.Concat(os.Environ(), toolEnv, env, []string{"KUBECACHEDIR=" + filepath.Join(command.Dir, "cache")})
	// Only on an interrupt does kuttl stop its control plane.
	command.Cancel, command.WaitDelay = func() error { return command.Process.Signal(os.Interrupt) }, time.Minute
	output, err := command.CombinedOutput()
	GinkgoWriter.Println(string(output))
	Expect(command.ProcessState).NotTo(BeNil(), "%v", err)
	Eventually(filepath.Glob).WithContext(ctx).WithTimeout(5 * time.Minute).WithArguments(filepath.Join(command.Dir, ".kuttl-*")).Should(BeEmpty())
	return command.ProcessState.ExitCode(), string(output)
}

// kuttl runs the suite in a folder.
func kuttl(ctx context.Context, suite, controller string, flags ...string) (int, string) {
	GinkgoHelper()
	program, _ := tools()
	args := []string{program, "test", "--config", suite + "/kuttl-test.yaml", "--crd-dir", suite + "/crds", suite + "/cases"}
	return run(ctx, []string{"CONTROLLER=" + controller}, append(args, flags...)...)
}

func reconverge(ctx context.Context, controller []string, args ...string) (int, string) {
	GinkgoHelper()
	return run(ctx, nil, slices.Concat([]string{filepath.Join(root, "bin/reconverge")}, args, []string{"--"}, controller)...)
}
