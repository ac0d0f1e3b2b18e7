package sandbox_test

import (
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/proc"
	"github.com/reconverge/reconverge/internal/subject/sandbox"
)

// TestMain lets the test binary act as a program in a sandbox.
func TestMain(m *testing.M) {
	switch os.Args[1] {
	case "call":
		call(os.Args[2:])
	case "serve":
		sandbox.Serve(listen(os.Args[2]), echo)
	case "check":
		fmt.Println(sandbox.Check())
		proc.Cleanup()
	default:
		os.Exit(m.Run())
	}
}

func TestSandbox(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	RunSpecs(t, "sandbox")
}

var _ = BeforeSuite(func() {
	DeferCleanup(proc.Cleanup)
	if err := sandbox.Check(); err != nil {
		Skip("no sandbox here: " + err.Error())
	}
})

// call sends a megabyte to each address, and prints what came of it. Meanwhile it holds port 8080, as a metrics server would.
func call(addresses []string) {
	defer listen(":8080").Close()
	sent := strings.Repeat("0123456", 150_000)
	for _, address := range addresses {
		conn, err := net.Dial("tcp", address)
		if err != nil {
			fmt.Println(address, err.Error()[strings.LastIndex(err.Error(), ": ")+2:])
			continue
		}
		go func() {
			_, _ = io.WriteString(conn, sent)
			_ = conn.(*net.TCPConn).CloseWrite()
		}()
		got, err := io.ReadAll(conn)
		fmt.Println(address, "echoes", string(got) == sent && err == nil)
	}
}

func listen(address string) net.Listener {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		panic(err)
	}
	fmt.Println("listening")
	return listener
}

func echo(conn net.Conn) {
	defer conn.Close()
	_, _ = io.Copy(conn, conn)
}

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}
