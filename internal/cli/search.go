package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/reconverge/reconverge/internal/input/discover"
	"github.com/reconverge/reconverge/internal/input/manifest"
	"github.com/reconverge/reconverge/internal/input/project"
	"github.com/reconverge/reconverge/internal/input/scenariofile"
	"github.com/reconverge/reconverge/internal/model/install"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/subject/gobuild"
	"github.com/reconverge/reconverge/reports"
)

// search fills in, from the current folder, what neither the flags nor the settings give.
type search struct {
	*completer
	say   func(line string)
	index *discover.Index
	// containers has the controller's first. It is empty if there is no install.
	containers []discover.Container
	// othersCRDs are those of other projects that were found, and borrowed the paths of those that lie in other modules.
	othersCRDs scenario.Objects
	borrowed   []string
	// hasOthers says that the further controllers are the search's.
	hasOthers bool
	// noProgram says why there is no command, if there is none.
	noProgram error
}

// tell gives a choice, and the flag that changes it.
func (s *search) tell(what, choice, flag string) {
	s.say(reports.Printable(fmt.Sprintf("%-11s %s  (%s)", what+":", s.masker().Text(choice), flag)))
}

// reader leaves no trace of the candidates that are not taken.
func (s *search) reader() discover.Reader {
	return discover.Reader{Chart: s.helm.Describe, Objects: func(path string, set []string) (scenario.Objects, error) {
		// Kustomize writes there of each deprecated field. Nothing else runs during a search.
		defer func(stderr *os.File) { os.Stderr = stderr }(os.Stderr)
		os.Stderr = nil
		scratch := installReader{helm: s.helm, kubeVersion: s.kubeVersion}
		if len(s.config.Install) == 0 && manifest.IsChart(path) {
			return scratch.read([]string{path}, s.config.Values, slices.Concat(set, s.config.Set), scenariofile.Target{})
		}
		return scratch.read([]string{path}, nil, set, scenariofile.Target{})
	}}
}

// lacksSomething reports whether an exploration cannot go by what is given.
func (c *completer) lacksSomething() bool {
	isDeployed := len(c.flags.cluster.deploy) > 0
	if len(c.config.Manifests) == 0 || len(c.command) == 0 || isDeployed {
		return !isDeployed && (len(c.config.Manifests) == 0 || !c.flags.manual)
	}
	if len(c.config.Install)+len(c.config.CRDs) > 0 || c.flags.cluster.full() {
		return false
	}
	objects, _ := scenariofile.LoadObjects(slices.Concat(c.config.Given, c.config.Manifests)...) // A mistake is told later.
	return slices.ContainsFunc(objects, func(obj scenario.Object) bool {
		return !obj.Key().IsBuiltIn() && objects.Definition(obj.Key().GroupKind()) == nil
	})
}

// find searches for all but the samples. That it has found no program is no error yet.
func (c *completer) find(ctx context.Context, say func(string)) (s *search, err error) {
	s, c.isolatesChart = &search{completer: c, say: say}, true
	if s.index, err = discover.Search("."); err != nil {
		return s, err
	}
	config := c.config
	var objects scenario.Objects
	isFound := len(config.Install) == 0 && (len(config.CRDs) == 0 || len(c.command) == 0)
	if isFound {
		found, err := s.index.Install(s.reader())
		if found.Path != "" {
			config.Install, config.Set = []string{found.Path}, slices.Concat(found.Set, config.Set)
			s.tell("install", strings.Join(append([]string{found.Path}, found.Set...), " --set "), "--install")
		}
		if found.Passed != nil {
			s.say(reports.Printable("  passed over: " + c.masker().Text(found.Passed.Error())))
		}
		if err != nil {
			return s, scenariofile.AtField(err)
		}
		objects = found.Objects
	} else if objects, err = c.read(config.Install, config.Values, config.Set, scenariofile.Target{}); err != nil {
		return s, err
	}
	crds, err := scenariofile.LoadObjects(config.CRDs...)
	if err != nil {
		return s, err
	}
	var missing []string
	if len(config.CRDs) == 0 {
		crds, missing = s.findCRDs(s.index, discover.Undefined(objects, nil))
		if slices.ContainsFunc(objects, scenario.Object.IsCRD) {
			s.othersCRDs = crds
		}
	}
	if s.containers, err = discover.Containers(objects, crds, cmp.Or(c.flags.install.container, config.Surroundings.Subject.Container)); err != nil {
		return s, c.masker(objects...).Error(scenariofile.AtField(err))
	}
	if len(s.containers) > 0 {
		s.findPrograms(objects, isFound || len(c.command) == 0)
	} else if len(c.command) == 0 {
		s.noProgram = errNoSubject
	}
	s.borrowCRDs(ctx, missing)
	return s, nil
}

func (s *search) findCRDs(in *discover.Index, names []string) (crds scenario.Objects, missing []string) {
	found := in.CRDs(names, s.reader())
	s.config.CRDs, s.config.Install = append(s.config.CRDs, found.Files...), slices.Concat(found.Charts, s.config.Install)
	if paths := slices.Concat(found.Charts, found.Files); len(paths) > 0 {
		s.tell("CRDs", strings.Join(paths, ", "), "--crds")
	}
	return found.Objects, found.Missing
}

// borrowCRDs looks in the modules of the controller's go.mod. A pattern would take whatever they have.
func (s *search) borrowCRDs(ctx context.Context, names []string) {
	names = slices.DeleteFunc(names, func(name string) bool { return strings.HasSuffix(name, "*") })
	goMod := discover.GoMod(".")
	if len(s.command) > 0 && gobuild.IsPackage(s.command[0]) {
		goMod = discover.GoMod(s.command[0])
	}
	if len(names) == 0 || goMod == "" {
		return
	}
	before := len(s.config.CRDs)
	for _, folder := range gobuild.Modules(ctx, goMod) {
		if index, err := discover.Search(folder); err == nil && len(names) > 0 {
			var crds scenario.Objects
			crds, names = s.findCRDs(index.Shipped(), names)
			s.othersCRDs = append(s.othersCRDs, crds...)
		}
	}
	s.borrowed = slices.Clone(s.config.CRDs[before:])
}

var notInName = regexp.MustCompile(`[^A-Za-z0-9_.-]`)

// findPrograms adds the other Deployments only if the user has left the install or the program to the search.
func (s *search) findPrograms(objects scenario.Objects, withOthers bool) {
	controller, given := s.containers[0], &s.config.Surroundings
	if given.Subject.Container == "" && s.flags.install.container == "" {
		if len(s.containers) > 1 || len(controller.Spec.Template.Spec.Containers) > 1 {
			given.Subject.Container = controller.String()
		}
		s.tell("controller", controller.String(), "--container")
	}
	programs := s.index.Programs()
	if len(s.command) == 0 {
		if s.command, s.noProgram = programs.Controller(controller); s.noProgram != nil {
			return
		}
		s.tell("program", shellescape.QuoteCommand(s.command), "-- COMMAND")
	}
	if !withOthers || len(given.Controllers) > 0 {
		return
	}
	s.hasOthers = true
	for _, other := range s.containers[1:] {
		command := programs.Beside(other, controller, s.command)
		if command == nil || len(other.Grants) == 0 && !install.HasWebhooks(objects) {
			continue
		}
		given.Controllers = append(given.Controllers, scenario.Program{Name: notInName.ReplaceAllString(other.Deployment.Name, "-"), Container: other.String(), Command: command})
		if err := s.checkSetup(); err != nil {
			s.dropController(other.Deployment.Name, err)
			continue
		}
		s.others = append(s.others, command[0])
		s.tell("beside it", other.String()+", as "+shellescape.QuoteCommand(command), "controllers in "+project.FileName)
	}
}

// checkSetup returns what would keep the programs from starting.
func (s *search) checkSetup() error {
	_, _, err := s.scratch().loadSetup(nil)
	return err
}

func (s *search) dropController(name string, why error) {
	given := &s.config.Surroundings
	given.Controllers = slices.DeleteFunc(given.Controllers, func(p scenario.Program) bool { return p.Name == name })
	s.note(true, name+" is not run: "+why.Error())
}

// isNothing reports whether a search has failed for want of a project.
func isNothing(err error) bool { return errors.Is(err, discover.ErrNothing) }

// projectAbove returns the nearest folder above the current one that is the root of a project, unless the current one is. Otherwise it returns "".
func projectAbove() string {
	here, _ := os.Getwd() // Without it, there is no folder above.
	for dir, up := here, ""; dir != filepath.Dir(dir); dir, up = filepath.Dir(dir), filepath.Join(up, "..") {
		if slices.ContainsFunc([]string{project.FileName, "go.mod", ".git"}, func(name string) bool {
			_, err := os.Lstat(filepath.Join(dir, name))
			return err == nil
		}) {
			return up
		}
	}
	return ""
}
