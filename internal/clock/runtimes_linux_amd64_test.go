package clock_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// Each program waits ten hours in each of its language's usual ways, and then prints the Unix time in hours.
const (
	inGo = `package main
import ("context"; "fmt"; "time")
func main() {
	time.Sleep(10 * time.Hour)
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Hour)
	defer cancel()
	<-ctx.Done()
	fmt.Println(time.Now().Unix() / 3600)
}`
	inGoWithC = `package main
// #include <semaphore.h>
// #include <sys/time.h>
// #include <time.h>
// #include <unistd.h>
// static long wait_in_c(void) {
//   sleep(36000);
//   struct timeval now; gettimeofday(&now, NULL);
//   struct timespec until = {now.tv_sec + 36000, now.tv_usec * 1000};
//   sem_t none; sem_init(&none, 0, 0); sem_timedwait(&none, &until);
//   return time(NULL);
// }
import "C"
import ("fmt"; "time")
func main() { time.Sleep(10 * time.Hour); fmt.Println(C.wait_in_c() / 3600) }`
	inPython = `import asyncio, select, threading, time
time.sleep(36000)
threading.Event().wait(36000)
select.select([], [], [], 36000)
asyncio.run(asyncio.sleep(36000))
print(int(time.time() // 3600))`
	inNode = `setTimeout(() => {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 36e6);
  console.log(Math.floor(Date.now() / 36e5));
}, 36e6);`
	inJava = `import java.util.concurrent.*;
public class Main { public static void main(String[] args) throws Exception {
  Thread.sleep(36_000_000);
  var timers = Executors.newSingleThreadScheduledExecutor();
  timers.schedule(() -> {}, 10, TimeUnit.HOURS).get();
  timers.shutdown();
  java.nio.channels.Selector.open().select(36_000_000);
  System.out.println(System.currentTimeMillis() / 3_600_000);
} }`
	inRust = `use std::time::{Duration, SystemTime, UNIX_EPOCH};
fn main() {
    std::thread::sleep(Duration::from_secs(36000));
    let (_sender, receiver) = std::sync::mpsc::channel::<()>();
    let _ = receiver.recv_timeout(Duration::from_secs(36000));
    println!("{}", SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs() / 3600);
}`
)

var _ = DescribeTable("An unmodified program sleeps and reads the time on the clock", func(tool, file, source, build, run string, hours int) {
	if _, err := exec.LookPath(tool); err != nil {
		Skip(tool + " is not installed")
	}
	dir := GinkgoT().TempDir()
	Expect(os.WriteFile(filepath.Join(dir, file), []byte(source), 0o600)).To(Succeed())
	builder := exec.Command("sh", "-c", build)
	builder.Dir = dir
	output, err := builder.CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), string(output))

	// The kernel's time of day is past the one, and short of the other.
	for _, start := range []time.Time{past, future} {
		c := newClock(start)
		child := script(c, dir, run)
		runOut(c, child, 10*time.Minute)
		Expect(child.Tail()).To(Equal(hoursOf(start.Add(time.Duration(hours) * time.Hour))))
	}
},
	Entry("in Go, static and stripped", "go", "main.go", inGo, "CGO_ENABLED=0 go build -ldflags=-s -o main main.go", "./main", 20),
	Entry("in Go with cgo", "gcc", "main.go", inGoWithC, "CGO_ENABLED=1 go build -o main main.go", "./main", 30),
	Entry("in Python", "python3", "main.py", inPython, "", "python3 main.py", 40),
	Entry("in Node.js", "node", "main.js", inNode, "", "node main.js", 20),
	Entry("in Java", "javac", "Main.java", inJava, "javac Main.java", "java Main", 30),
	Entry("in Rust", "rustc", "main.rs", inRust, "rustc main.rs", "./main", 20),
)
