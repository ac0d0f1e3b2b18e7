package project

import (
	"reflect"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/input/scenariofile"
	"github.com/reconverge/reconverge/internal/input/yamltree"
	"github.com/reconverge/reconverge/internal/model/install"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// Where kubebuilder and operator-sdk put things.
const (
	crdsPath     = "config/crd"
	crdBasesPath = "config/crd/bases"
	samplesPath  = "config/samples"
	webhooksPath = "config/webhook/manifests.yaml"
	managerPath  = "config/manager/manager.yaml"
)

const generateAdvice = "Run `make manifests`: the CRDs or webhook configurations have not been generated."

func (d *draft) adviseOfOthersCRDs() {
	for _, resource := range d.resources {
		if resource.Str("external") == "true" {
			d.advise("Add the CRD of %s, which another project defines, to crds.", resource.Str("kind"))
		}
	}
}

// findCRDs prefers the kustomization, whose patches turn on conversion webhooks.
func (d *draft) findCRDs() {
	if !d.has(crdsPath) {
		return
	}
	d.crds = crdsPath
	_, err := scenariofile.LoadObjects(d.path(crdsPath))
	if err == nil {
		return
	}
	if _, basesErr := scenariofile.LoadObjects(d.path(crdBasesPath)); basesErr != nil {
		d.advise(generateAdvice)
		return
	}
	d.crds = crdBasesPath
	if d.has(crdsPath + "/kustomization.yaml") {
		d.advise("crds names %s, without the patches in %s, because that does not build: %v", crdBasesPath, crdsPath, err)
	}
}

func (d *draft) findWebhooks() {
	_, err := scenariofile.LoadObjects(d.path(webhooksPath))
	admits := err == nil
	for _, resource := range d.resources {
		admits = admits || resource.Str("webhooks", "defaulting") == "true" || resource.Str("webhooks", "validation") == "true"
		d.servesWebhooks = d.servesWebhooks || resource.Str("webhooks", "conversion") == "true"
	}
	if !admits {
		return
	}
	d.webhooks, d.servesWebhooks = webhooksPath, true
	if err != nil {
		d.advise(generateAdvice)
	}
}

func (d *draft) checkSamples() {
	if !d.has(samplesPath) {
		d.advise("Put sample objects in %s, or name yours under manifests.", samplesPath)
		return
	}
	samples, err := scenariofile.LoadObjects(d.path(samplesPath))
	if err != nil {
		d.advise("Fix the samples: %v", err)
	}
	seen := map[object.Key]bool{}
	for _, sample := range samples {
		key := object.KeyOf(sample.Unstructured)
		// Older scaffolds have foo: bar where newer ones have nothing.
		if spec, given := sample.Object["spec"]; given && (spec == nil || reflect.DeepEqual(spec, map[string]any{"foo": "bar"})) {
			d.advise("Fill in the spec of %s (%s): it is still the empty scaffold.", key, sample.Source)
		}
		if seen[key] {
			d.advise("Rename one of the samples of %s (%s): two versions of an API with one name are one object.", key, sample.Source)
		}
		seen[key] = true
	}
}

var envName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// findEnv gives the controller the environment that its Deployment would.
func (d *draft) findEnv(p *program) {
	if p.literals["WATCH_NAMESPACE"] {
		d.env["WATCH_NAMESPACE"] = "" // operator-sdk's pattern exits if it is unset; empty means all.
	}

	for _, variable := range d.managerContainer().Env {
		d.addEnv(variable)
	}
}

// managerContainer is empty if the project has no manifest that shows it.
func (d *draft) managerContainer() (container corev1.Container) {
	documents, _ := yamltree.ReadFile(d.path(managerPath))
	var deployments []*install.Deployment
	for _, document := range slices.DeleteFunc(documents, func(n *yamltree.Node) bool { return n.Get("spec", "template") == nil }) {
		manifest := &unstructured.Unstructured{Object: document.Plain().(map[string]any)}
		deployment, err := install.ReadDeployment(scenario.Object{Unstructured: manifest, Source: scenario.Source{File: document.File, Line: document.Line}})
		if err != nil {
			d.advise("Set env yourself: %v", err)
			return container
		}
		deployments = append(deployments, deployment)
	}
	if manager, err := install.Controller(deployments); err == nil {
		container, _ = manager.Container()
	}
	return container
}

func (d *draft) addEnv(variable corev1.EnvVar) {
	switch name, from := variable.Name, variable.ValueFrom; {
	case name == "WATCH_NAMESPACE":
		d.env[name] = "" // The samples need not be in the namespace that it is deployed to.
	case envName.MatchString(name) && from == nil:
		d.env[name] = variable.Value
	case envName.MatchString(name) && from.FieldRef != nil && from.FieldRef.FieldPath == "metadata.namespace":
		d.env[name] = "default"
	default:
		d.advise("Set %q under env if the controller needs it: %s takes it from the cluster.", name, managerPath)
	}
}
