package cli

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/reconverge/reconverge/internal/input/manifest"
	"github.com/reconverge/reconverge/internal/input/project"
	"github.com/reconverge/reconverge/internal/input/scenariofile"
	"github.com/reconverge/reconverge/internal/model/install"
	"github.com/reconverge/reconverge/internal/model/redact"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/run"
	"github.com/reconverge/reconverge/internal/subject"
)

// Helm is package chart, which only the program links.
type Helm struct {
	Values   func(files, assignments []string) (map[string]any, error)
	Render   func(path string, release manifest.Release) (scenario.Objects, error)
	Describe func(path string) manifest.Chart
}

// installReader reads what a project installs, for --install, --deploy, init and doctor.
type installReader struct {
	helm Helm
	// kubeVersion is what charts are told that the cluster runs, if the user has chosen.
	kubeVersion string
	// secrets are those among the values that it has read.
	secrets redact.Values
	files   *scenariofile.Library
	// notes say where the runs will differ from a real install.
	notes []install.Note
}

// library reads all objects, so that replay files can refer to them.
func (r *installReader) library() *scenariofile.Library {
	if r.files == nil {
		r.files = &scenariofile.Library{Render: r.render}
	}
	return r.files
}

// read returns the objects of files, folders, kustomizations and charts.
func (r *installReader) read(paths, valueFiles, assignments []string, into scenariofile.Target) (all scenario.Objects, err error) {
	defer func() { err = r.masker().Error(err) }()
	for _, path := range paths {
		var objects scenario.Objects
		if manifest.IsChart(path) {
			objects, err = r.library().LoadChart(path, valueFiles, assignments, into)
		} else {
			objects, err = r.library().LoadObjects(path)
		}
		if err != nil {
			return nil, err
		}
		all = append(all, objects...)
	}
	if len(valueFiles)+len(assignments) > 0 && !slices.ContainsFunc(paths, manifest.IsChart) {
		return nil, errors.New("--values and --set are for a Helm chart, and none is installed; name the folder that holds its " + manifest.ChartFile)
	}
	return all, nil
}

func (r *installReader) render(path string, valueFiles, assignments []string, into scenariofile.Target) (scenario.Objects, error) {
	values, err := r.helm.Values(valueFiles, assignments)
	if err != nil {
		return nil, err
	}
	set, err := r.helm.Values(nil, assignments)
	if err != nil {
		return nil, err
	}
	if r.secrets == nil {
		r.secrets = redact.Values{}
	}
	if len(values) > 0 {
		chart := r.helm.Describe(path).Text
		r.secrets.LearnSettings(values, false, chart)
		r.secrets.LearnSettings(set, true, chart)
	}
	warn := func(text string) { r.note(true, text) }
	return r.helm.Render(path, manifest.Release{Values: values, Namespace: into.Namespace, KubeVersion: r.kubeVersion, CRDs: into.CRDs, Warn: warn})
}

func (r *installReader) note(warning bool, text string) {
	if note := (install.Note{Text: r.masker().Text(text), Warning: warning}); !slices.Contains(r.notes, note) {
		r.notes = append(r.notes, note)
	}
}

// masker knows the secrets in the values and in the objects.
func (r *installReader) masker(objects ...scenario.Object) *redact.Masker {
	masker := &redact.Masker{}
	masker.Add(r.secrets)
	for _, obj := range objects {
		values := redact.Values{}
		values.LearnContainers(obj.Unstructured)
		masker.Add(values)
		masker.Input(obj.Unstructured)
	}
	return masker
}

// completer adds to each spec what the flags and the settings say.
type completer struct {
	installReader
	flags   *flags
	config  *project.Config
	command []string
	began   time.Time

	// installs has the project's install by the namespace that it was read for. It is read only if a spec needs it.
	installs map[string]scenario.Objects
	// isolatesChart gives a chart a namespace of its own. Written steps count on default.
	isolatesChart bool
	// sampleNamespace is where the objects go that name none.
	sampleNamespace string
	// chosen are the samples of a search, in place of the settings' manifests. made are those of them that are in no file.
	chosen, made scenario.Objects
	// registered has the CRDs and webhook configurations that the controller creates itself.
	registered install.Parts
	// failedAlone is why it did not run when it was started to learn those. With samples, the exploration tells that as a finding.
	failedAlone error
	// others are the first words of the further controllers' commands.
	others []string
}

// scratch returns a copy whose notes are lost.
func (c *completer) scratch() *completer {
	scratch := *c
	scratch.notes = nil
	return &scratch
}

func newCompleter(parts Parts, f *flags, config *project.Config, command []string) *completer {
	if given := f.install; len(given.paths) > 0 {
		// The file's values are for the file's chart.
		config.Install, config.Values, config.Set = given.paths, nil, nil
	}
	if len(f.install.values) > 0 {
		config.Values = f.install.values
	}
	config.Set = scenariofile.WithoutAnswered(append(config.Set, f.install.set...))
	config.UpgradeFrom, config.Clock = cmp.Or(f.upgradeFrom, config.UpgradeFrom), cmp.Or(f.clock, config.Clock)
	config.KubernetesVersion = cmp.Or(string(f.cluster.version), config.KubernetesVersion)
	if f.given("keep-logs") {
		config.KeepLogs = f.keepLogs
	}
	if f.given("cold") {
		config.Cold = f.cold
	}
	if f.given("self-contained") {
		config.SelfContained = f.selfContained
	}
	config.Surroundings.Namespace = cmp.Or(f.install.namespace, config.Surroundings.Namespace)
	if len(command) == 0 {
		command = config.Command
	}
	reader := installReader{helm: parts.Helm, kubeVersion: config.KubernetesVersion}
	c := &completer{installReader: reader, flags: f, config: config, command: command, began: time.Now(), installs: map[string]scenario.Objects{}}
	c.library().Set, c.library().SkipsInstall, c.library().Namespace = config.Set, len(f.install.paths) > 0, f.install.namespace
	if config.Kind != "" {
		c.library().NoteFile(cmp.Or(f.config, project.FileName))
	}
	return c
}

// complete returns a spec that needs nothing more, and those of the manifests that are not the install's.
// A scenario's own install, container and sandbox give way to flags, and not to the settings.
func (c *completer) complete(spec scenario.Spec, manifests scenario.Objects) (_ scenario.Spec, _ scenario.Objects, err error) {
	hasOwn, own := len(spec.Install) > 0, spec.Namespace
	spec, given := c.config.Complete(spec), c.flags.install
	if hasOwn {
		spec.Namespace = own // Its charts have been rendered for that.
	}
	for _, program := range spec.Controllers {
		c.others = append(c.others, program.Command[0])
	}
	if len(c.flags.cluster.deploy) > 0 {
		spec.Subject.Container = ""
		return spec, manifests, nil
	}
	spec.Subject.Container = cmp.Or(given.container, spec.Subject.Container)
	spec.Subject.Sandbox = cmp.Or(scenario.Sandbox(given.sandbox), spec.Subject.Sandbox)
	// A value that a replay file has asked for is for that file's chart.
	if len(spec.Install) == 0 || len(given.paths)+len(given.values)+len(c.library().Unasked(given.set)) > 0 {
		if spec, err = c.withInstall(spec, manifests); err != nil {
			return spec, nil, err
		}
	}
	prepared, err := run.Prepare(subject.Command{Args: c.command}, spec, manifests)
	if err != nil {
		return spec, nil, c.masker(spec.Install...).Error(scenariofile.AtField(err))
	}
	written, _ := install.Share(spec, manifests)
	c.library().Prepared(written, prepared.Spec)
	for _, note := range prepared.Notes {
		c.note(note.Warning, note.Text)
	}
	c.sampleNamespace = prepared.Namespace
	return prepared.Spec, prepared.Manifests, nil
}

func (c *completer) warnings() (texts []string) {
	for _, note := range c.notes {
		if note.Warning {
			texts = append(texts, note.Text)
		}
	}
	return texts
}
