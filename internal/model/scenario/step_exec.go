package scenario

import (
	"context"
	"path/filepath"
	"strings"
)

// Exec runs a command to its end. Its requests do not pass the tap.
type Exec struct {
	// Command is the program and its arguments.
	Command []string `json:"command"`
	// Dir is its directory; in a file, relative to that file. Default: the caller's.
	Dir string `json:"dir,omitempty"`
	// Env adds to its environment.
	Env map[string]string `json:"env,omitempty"`
	// IgnoreFailure lets the run go on when the command fails.
	IgnoreFailure bool `json:"ignoreFailure,omitempty"`
	// Assert makes the command a check, like an expect step: it is tried until it succeeds, and the run fails if it has not by the deadline.
	Assert bool `json:"assert,omitempty"`

	Source Source `json:"-"`
}

var execAction = action{
	name: "exec",
	is:   func(s Step) bool { return s.Exec != nil },
	describe: func(s Step) string {
		if len(s.Exec.Command) == 0 {
			return "exec"
		}
		// Arguments are left out, since they may spell out a Secret.
		return "exec " + filepath.Base(s.Exec.Command[0])
	},
	check:   func(v *validator, s *Step) { v.command(s.Exec) },
	touches: func(s Step) Effect { return Effect{Anything: true, Hidden: true, Checks: s.Exec.Assert} },
	take: func(ctx context.Context, r Runner, s Step) error {
		if s.Exec.Assert {
			return r.Checks.Assert(ctx, s)
		}
		return r.Outside.Exec(ctx, *s.Exec, s.Source)
	},
}

func (v *validator) command(e *Exec) {
	defer v.enter(e.Source)()
	v.require(len(e.Command) > 0 && e.Command[0] != "", &e.Command, "exec needs a command")
	v.require(!e.Assert || !e.IgnoreFailure, &e.Assert, "with ignoreFailure, an assert checks nothing")
	for name := range e.Env {
		v.require(name != "" && !strings.Contains(name, "="), &e.Env, "env takes NAME: value, with no = in the name")
	}
}
