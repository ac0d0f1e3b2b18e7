package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
)

// resolveEnv turns the values of --env into NAME=VALUE. A name alone takes its value from the caller's environment.
func resolveEnv(entries []string) (env []string, err error) {
	for _, entry := range entries {
		name, value, found := strings.Cut(entry, "=")
		if !found {
			value, found = os.LookupEnv(name)
		}
		switch {
		case name == "":
			return nil, errors.New("--env takes NAME=VALUE or NAME")
		case name == "KUBECONFIG":
			return nil, errors.New("--env cannot set KUBECONFIG: each controller gets one that leads to its own cluster")
		case !found:
			return nil, fmt.Errorf("--env %s: there is no such variable; export it, or give --env NAME=VALUE", name)
		}
		env = append(env, name+"="+value)
	}
	return env, nil
}

// envFlags pass the same variables to a replay, without showing their values.
func envFlags(env []string) (args []string) {
	var names []string
	for _, entry := range env {
		if name, _, _ := strings.Cut(entry, "="); !slices.Contains(names, name) {
			names, args = append(names, name), append(args, "--env", name)
		}
	}
	return args
}
