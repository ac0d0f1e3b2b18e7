package export

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

func (c *testCase) take(step scenario.Step) {
	switch {
	case step.Apply != nil:
		c.apply("apply-"+slug(step.Apply[0].GetKind()+" "+step.Apply[0].GetName(), 60), step.Apply)
	case step.Patch != nil:
		c.patch(*step.Patch, step.Source)
	case step.Delete != nil:
		c.delete(*step.Delete, step.Source)
	case step.Ready != nil:
		c.run(quote("ready", pattern(*step.Ready), labels.Set(step.Ready.Labels).String()) + " || true")
	case step.Exec != nil && step.Exec.Assert:
		c.gaps.add(step.Source, "expectations", "a command with assert")
		return
	case step.Exec != nil:
		c.run(execLine(*step.Exec, c.options.Dir))
	case step.Wait != nil:
		c.run("sleep " + seconds(step.Wait.Duration))
		c.last().sleeps += step.Wait.Duration
	case step.Expect != nil:
		c.expect(step.Expect, false)
		return
	case step.Call != nil:
		c.gaps.add(step.Source, "externals", "a call to the external "+step.Call.External)
		return
	case step.Failover != nil:
		c.gaps.add(step.Source, "replicas", "the step failover")
		return
	case step.Stop != nil, step.Start != nil, step.Restart != nil, step.Pause != nil, step.Resume != nil:
		c.control(step)
		return
	default:
		step.Name = ""
		c.gaps.add(step.Source, "faults", fmt.Sprintf("the step %q", step))
		return
	}
	if c.running {
		c.run("rest")
	}
}

// control takes the steps that act on the controller's process.
func (c *testCase) control(step scenario.Step) {
	if len(c.options.Command) == 0 || slices.Contains(c.options.Without, "restarts") {
		step.Name = ""
		c.gaps.add(step.Source, "restarts", fmt.Sprintf("the step %q, which needs -- COMMAND to start the controller", step))
		return
	}
	if stop := cmp.Or(step.Stop, step.Restart); stop != nil {
		c.run(map[bool]string{true: "stop KILL", false: "stop TERM"}[stop.Kill])
		c.run("release")
	}
	switch {
	case step.Start != nil, step.Restart != nil:
		c.run("start")
	case step.Pause != nil:
		c.run("signal STOP")
	case step.Resume != nil:
		c.run("signal CONT")
		c.run("rest")
	}
	c.running = step.Stop == nil && step.Pause == nil
}

func (c *testCase) patch(patch scenario.Patch, source scenario.Source) {
	ref := patch.Object
	kind, err := c.kinds.find(ref)
	if err == nil && !isNamed(ref) {
		err = fmt.Errorf("a patch of %s, which is not one named object", ref)
	}
	if err != nil {
		c.gaps.add(source, "", err.Error())
		return
	}
	patchType, content := "merge", any(patch.Merge)
	if patch.JSON != nil {
		patchType, content = "json", patch.JSON
	}
	c.run(c.once(kind, ref) + c.patchLine(kind, ref, patch.Subresource, patchType, content))
}

func (c *testCase) patchLine(kind kind, ref scenario.Ref, subresource, patchType string, content any) string {
	words := []string{"kubectl", "patch", "--type", patchType}
	if subresource != "" {
		words = append(words, "--subresource", subresource)
	}
	if kind.Kind == "Secret" {
		words = append(words, "--patch-file", patchFile(len(c.patches)))
		c.patches = append(c.patches, content)
	} else {
		data, _ := json.Marshal(content) // It was decoded from JSON.
		words = append(words, "-p", string(data))
	}
	return quote(append(words, kind.target(ref)...)...)
}

// once returns the prefix that has a command wait for an object which the controller is to create.
func (c *testCase) once(kind kind, ref scenario.Ref) string {
	if _, known := c.applied[kind.key(ref)]; known {
		return ""
	}
	return fmt.Sprintf("patiently %d ", c.within())
}

// delete uses kubectl, because kuttl's own delete waits for finalizers and a scenario's does not.
func (c *testCase) delete(deletion scenario.Delete, source scenario.Source) {
	if deletion.Propagation != "" && deletion.Propagation != metav1.DeletePropagationBackground {
		c.gaps.add(source, "", fmt.Sprintf("the propagation %s: kuttl's control plane has no garbage collector", deletion.Propagation))
	}
	var refs []scenario.Ref
	if deletion.Object != nil {
		refs = append(refs, *deletion.Object)
	}
	for _, obj := range deletion.Manifests {
		refs = append(refs, refTo(obj))
	}
	c.run("deleting")
	for _, ref := range refs {
		kind, err := c.kinds.find(ref)
		switch {
		case err != nil:
			c.gaps.add(source, "", err.Error())
		case kind.GroupKind().String() == "Namespace":
			c.gaps.add(source, "", "the deletion of a Namespace, which kuttl's control plane never finishes")
		case strings.Contains(ref.Name+ref.Namespace, "*") || ref.Name != "" && len(ref.Labels) > 0:
			c.gaps.add(source, "", fmt.Sprintf("the deletion of %s: select by a whole name, or by labels alone", ref))
		default:
			c.deleteSelected(kind, ref, deletion.IfPresent)
		}
	}
}

func (c *testCase) deleteSelected(kind kind, ref scenario.Ref, ifPresent bool) {
	words, prefix := []string{"kubectl", "delete", "--wait=false"}, c.once(kind, ref)
	if ifPresent || prefix == "" || ref.Name == "" {
		words, prefix = append(words, "--ignore-not-found"), ""
	}
	c.run(prefix + quote(append(words, kind.target(ref)...)...))
	for _, key := range slices.SortedFunc(maps.Keys(c.applied), object.Key.Compare) {
		if manifest := c.applied[key]; manifest != nil && ref.Matches(asObject(manifest)) {
			c.applied[key] = nil
		}
	}
	if ref.Name != "" {
		c.applied[kind.key(ref)] = nil
	}
	if kind.Kind == crdKind {
		c.run(quote(append([]string{"kubectl", "wait", "--for=delete"}, kind.target(ref)...)...))
		c.run("served")
	}
}
