package subject

import "syscall"

// Silence is the error that a process gets after it has made no request for contactLimit.
func Silence(s Subject) error { return s.(*process).silence() }

// Uncaught is the message of what ended a program that printed the lines, or "".
func Uncaught(lines []string, code int) string {
	c, _ := uncaught(lines, code)
	return c.message
}

// Terminate ends a process without the harness's knowledge.
func Terminate(s Subject) error {
	return syscall.Kill(s.(*process).replicas[0].child.Pid(), syscall.SIGTERM)
}
