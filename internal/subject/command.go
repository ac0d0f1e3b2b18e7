package subject

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/webhook"
	"github.com/reconverge/reconverge/internal/proc"
	"github.com/reconverge/reconverge/internal/subject/gobuild"
)

// Command launches a program, in any language, as the controller.
type Command struct {
	// Args are the program and its arguments, with their placeholders. The program may be the folder of a Go main package.
	Args []string
	// Env holds NAME=VALUE additions to the environment. Values may hold placeholders.
	Env []string
	// Previous is the program of the previous version, which takes the place of the first of Args. Default: there is none.
	Previous string
	// CoverDir is where a program that was built with go build -cover leaves its counters. Default: the caller's GOCOVERDIR.
	CoverDir string
}

// Check returns an error if the program cannot be run.
func (c Command) Check() error {
	if err := gobuild.Check(c.Args[0]); err != nil {
		return scenario.Source{}.Errorf("cannot run the controller: %w", err)
	}
	if err := gobuild.Check(cmp.Or(c.Previous, c.Args[0])); err != nil {
		return scenario.Source{}.Errorf("cannot run the previous version: %w", err)
	}
	return nil
}

// Traits implements [Launcher].
func (c Command) Traits() Traits {
	traits := Traits{
		Description: shellescape.QuoteCommand(c.Args),
		Prompt:      10 * time.Second, Local: true,
		HasPrevious: c.Previous != "",
	}
	if !strings.Contains(strings.Join(slices.Concat(c.Args, c.Env), " "), "{webhookPort}") {
		traits.WebhookPort = webhook.DefaultPort
	}
	return traits
}

// Supports implements [Launcher].
func (Command) Supports(spec scenario.Spec) error {
	if spec.Schedule != 0 {
		return errors.New("a schedule cannot be imposed on a process; run this scenario through the Go API")
	}
	for _, step := range spec.Steps {
		if step.Fault != nil && step.Fault.Match.From != "" {
			return fmt.Errorf("a cached lookup cannot be failed in a process (%s); run this scenario through the Go API", step.Fault)
		}
	}
	return nil
}

// New implements [Launcher].
func (c Command) New(setting Setting) (Subject, error) {
	p, err := c.prepare(setting)
	if err != nil {
		return nil, err
	}
	return p, nil
}

func (c Command) prepare(setting Setting) (*process, error) {
	// Many controllers do not start without a certificate, whether or not their webhooks are called.
	if setting.WebhookKeys.Key == nil {
		var err error
		if setting.WebhookKeys, err = webhook.Serving(); err != nil {
			return nil, err
		}
	}
	dir, err := proc.TempDir("subject")
	if err != nil {
		return nil, err
	}
	setting.stopwatch = &stopwatch{}
	p := &process{Setting: setting, command: c, dir: dir, began: setting.now()}
	for i := range max(1, setting.Options.Replicas) {
		p.replicas = append(p.replicas, &replica{index: i, name: "replica-" + strconv.Itoa(i+1)})
	}
	if p.Time != nil {
		p.Time.isSandboxed = p.IsSandboxed()
		if len(p.replicas) > 1 {
			p.Time.standbys = p.standbys
		}
	}
	if p.Pod != nil {
		p.podSources = p.Pod.Sources()
	}
	if err := p.publishWebhooks(); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// Environment returns the caller's environment with no way to any cluster but the given one.
func Environment(kubeconfig string) []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "KUBERNETES_SERVICE_") || strings.HasPrefix(entry, "KUBERNETES_MASTER=")
	})
	return append(append(env, loopbackUnproxied()...), "KUBECONFIG="+kubeconfig)
}

// loopbackUnproxied keeps the caller's proxy from the tap. Go never sends loopback to one, but other languages do.
func loopbackUnproxied() []string {
	exempt := cmp.Or(os.Getenv("NO_PROXY"), os.Getenv("no_proxy"))
	proxied := slices.ContainsFunc([]string{"HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY"}, func(name string) bool {
		return os.Getenv(name)+os.Getenv(strings.ToLower(name)) != ""
	})
	if !proxied || exempt == "*" {
		return nil
	}
	exempt = strings.TrimPrefix(exempt+",127.0.0.1", ",")
	return []string{"NO_PROXY=" + exempt, "no_proxy=" + exempt}
}

var placeholder = regexp.MustCompile(`\{(kubeconfig|port|webhookPort|webhookCertDir|external:[^{}]+)\}`)

// expand fills in placeholders. Each port that has no value gets a free one.
func expand(texts []string, values map[string]string) (expanded []string, err error) {
	for _, text := range texts {
		expanded = append(expanded, placeholder.ReplaceAllStringFunc(text, func(found string) string {
			name := strings.Trim(found, "{}")
			if value, ok := values[name]; ok {
				return value
			}
			if strings.HasPrefix(name, "external:") {
				err = scenario.Source{}.Errorf("the command has %s, but the scenario starts no such external system", found)
				return found
			}
			port, portErr := proc.FreePort()
			if portErr != nil {
				err = fmt.Errorf("finding a free port: %w", portErr)
			}
			return strconv.Itoa(port)
		}))
	}
	return expanded, err
}
