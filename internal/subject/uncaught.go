package subject

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
)

// uncaught finds the Rust panic, or the exception in Java, Python or Node.js, that ended a program.
// Controllers also log the exceptions that they handle, so each reader asks for what only the runtime prints.
func uncaught(lines []string, code int) (crash, bool) {
	if code == 0 {
		return crash{}, false
	}
	if c, ok := rustPanic(lines); ok && (code == rustPanicCode || code < 0 || code == abortedCode) {
		return c, true
	}
	for _, read := range []func([]string) (crash, bool){nodeException, pythonException, javaException} {
		if c, ok := read(lines); ok {
			return c, true
		}
	}
	return crash{}, false
}

const (
	rustPanicCode = 101
	// abortedCode is how a shell reports SIGABRT.
	abortedCode = 134
)

var (
	rustHeader  = regexp.MustCompile(`^thread '.*' (?:\(\d+\) )?panicked at (?:'(.*)', )?(\S+?):\d+:\d+:?$`)
	rustFrame   = regexp.MustCompile(`^\s+\d+: +(?:0x[0-9a-f]+ - )?(.+?)(?:::h[0-9a-f]{16})?$`)
	rustLibrary = regexp.MustCompile(`^[<&]*(std|core|alloc|__rustc|tokio|futures\w*|kube|kube_(core|client|runtime|derive)|k8s_openapi|serde\w*|tracing\w*)::|^<\w+ as |^[^:]*$`)
)

func rustPanic(lines []string) (crash, bool) {
	at := lastIndex(lines, rustHeader.MatchString)
	// A task's panic is passed on by the thread that waits for it.
	for at > 0 && strings.Contains(strings.Join(lines[at:min(at+2, len(lines))], " "), "JoinError::Panic") {
		earlier := lastIndex(lines[:at], rustHeader.MatchString)
		if earlier < 0 {
			break
		}
		lines, at = lines[:at], earlier
	}
	if at < 0 {
		return crash{}, false
	}
	header := rustHeader.FindStringSubmatch(lines[at])
	c := crash{message: header[1], site: header[2], lines: lines[at:]}
	if c.message == "" && len(c.lines) > 1 {
		c.message = c.lines[1]
	}
	c.message = cmp.Or(c.message, lines[at])
	c.site = cmp.Or(ownFunction(c.lines, rustFrame, rustLibrary), c.site)
	return c, true
}

var (
	javaHeader  = regexp.MustCompile(`^Exception in thread "[^"]*" (.+)`)
	javaFrame   = regexp.MustCompile(`^\s+at (?:\S*/)?([^\s(/]+)\(`)
	javaTrailer = regexp.MustCompile(`^\s+\.\.\. \d+ more`)
	javaLibrary = regexp.MustCompile(`^(java|javax|jakarta|jdk|sun|kotlin|kotlinx|scala|okhttp3|io\.(fabric8|javaoperatorsdk|kubernetes|vertx|netty|quarkus)|com\.(sun|fasterxml)|org\.springframework)\.`)
)

// javaException takes that of the main thread, or another that the output ends with: a JVM outlives its other threads.
func javaException(lines []string) (crash, bool) {
	at := lastIndex(lines, javaHeader.MatchString)
	if at < 0 {
		return crash{}, false
	}
	last := lines[len(lines)-1]
	if !strings.HasPrefix(lines[at], `Exception in thread "main"`) && !javaFrame.MatchString(last) && !javaTrailer.MatchString(last) {
		return crash{}, false
	}
	c := crash{message: javaHeader.FindStringSubmatch(lines[at])[1], lines: lines[at:]}
	cause := max(0, lastIndex(c.lines, func(line string) bool { return strings.HasPrefix(line, "Caused by: ") }))
	c.site = cmp.Or(ownFunction(c.lines[cause:], javaFrame, javaLibrary), ownFunction(c.lines, javaFrame, javaLibrary))
	return c, true
}

var (
	pythonFrame   = regexp.MustCompile(`^  File "(.+)", line \d+, in (.+)$`)
	pythonLibrary = regexp.MustCompile(`^<frozen |/lib/python[\d.]+/`)
	// pythonFramework is the standard library, and the packages that call a controller's handlers or that those call.
	pythonFramework = regexp.MustCompile(`^<frozen |-packages/(kopf|kubernetes\w*|kr8s|lightkube|pykube|aiohttp|urllib3|click)/|/lib/python[\d.]+/([^/]+|(asyncio|concurrent|json|http)/.*)$`)
	pythonMessage   = regexp.MustCompile(`^[\w.]+(: |$)`)
)

// pythonException takes a traceback that begins at the program's top and ends the output.
func pythonException(lines []string) (crash, bool) {
	at := lastIndex(lines, func(line string) bool { return line == "Traceback (most recent call last):" })
	if at < 0 {
		return crash{}, false
	}
	c := crash{lines: lines[at:]}
	var calls []call
	for _, line := range c.lines[1:] {
		if frame := pythonFrame.FindStringSubmatch(line); frame != nil {
			calls = append(calls, call{frame[2], frame[1]})
		} else if pythonMessage.MatchString(line) {
			c.message = line
			break
		}
	}
	if c.message == "" || len(calls) == 0 || calls[0].function != "<module>" && calls[0].function != "_run_module_as_main" {
		return crash{}, false
	}
	// An installed controller lies among the libraries, and is started by a script of no interest.
	for _, library := range []*regexp.Regexp{pythonLibrary, pythonFramework} {
		for _, own := range slices.Backward(calls[1:]) {
			if !library.MatchString(own.file) {
				c.site = cmp.Or(c.site, path.Base(own.file)+":"+own.function)
			}
		}
	}
	c.site = cmp.Or(c.site, path.Base(calls[0].file)+":"+calls[0].function)
	return c, true
}

var (
	nodeTrailer = regexp.MustCompile(`^Node\.js v\d+\.`)
	nodeCaret   = regexp.MustCompile(`^\s*\^+\s*$`)
	nodeFrame   = regexp.MustCompile(`^\s+at (?:async )?(?:(.+?) \()?(\S+?):\d+:\d+\)?(?: \{)?$`)
	nodeLibrary = regexp.MustCompile(`^node:|/node_modules/`)
)

// nodeException reads what Node.js prints: the line of source, a caret, the error, its stack, and its own version.
func nodeException(lines []string) (crash, bool) {
	end := lastIndex(lines, nodeTrailer.MatchString)
	if end < 0 {
		return crash{}, false
	}
	caret := lastIndex(lines[:end], nodeCaret.MatchString)
	c := crash{message: "an uncaught exception", lines: lines[caret+1:]}
	if at := slices.IndexFunc(lines[caret+1:end], func(line string) bool { return strings.TrimSpace(line) != "" }); caret >= 0 && at >= 0 {
		c.message = c.lines[at]
	}
	for _, line := range c.lines {
		if frame := nodeFrame.FindStringSubmatch(line); frame != nil && !nodeLibrary.MatchString(frame[2]) {
			c.site = strings.TrimSuffix(path.Base(frame[2])+":"+frame[1], ":")
			break
		}
	}
	return c, true
}

// ownFunction returns the first function that frame captures and that is not a library's.
func ownFunction(lines []string, frame, library *regexp.Regexp) string {
	for _, line := range lines {
		if found := frame.FindStringSubmatch(line); found != nil && !library.MatchString(found[1]) {
			return found[1]
		}
	}
	return ""
}

func lastIndex(lines []string, wanted func(string) bool) int {
	for i, line := range slices.Backward(lines) {
		if wanted(line) {
			return i
		}
	}
	return -1
}
