package state

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/object"
)

// podAlias is that of all the Pods of one workload, which stand for each other: a leader may be any of them.
func (n Noise) podAlias(pod *unstructured.Unstructured) (object.Key, bool) {
	key := object.KeyOf(pod)
	if !key.IsCore("Pod") {
		return key, false
	}
	workload, kept := object.WorkloadOf(pod)
	key.Name = n.aliasOfKey(workload).Name + "-*"
	return key, kept
}

var address = regexp.MustCompile(`\d{1,3}[.-]\d{1,3}[.-]\d{1,3}[.-]\d{1,3}`)

// podNames returns what revisions and Pod IPs are called in one run, each with what it is called in any.
func (n Noise) podNames(s State) (names [][]string, ips map[string]string) {
	ips = map[string]string{}
	for i, obj := range slices.Concat(s.Origin.Deleted, s.originals) {
		key := object.KeyOf(obj)
		_, kept := object.WorkloadOf(obj)
		switch ip := object.Field[string](obj.Object, "status", "podIP"); {
		case key.IsCore("Pod") && ip != "" && ip != object.Field[string](obj.Object, "status", "hostIP"):
			ips[ip] = fmt.Sprintf("<IP of %s>", n.Alias(obj))
			if i < len(s.Origin.Deleted) {
				ips[ip] = fmt.Sprintf("<former IP of %s>", n.Alias(obj))
			}
			ips[strings.ReplaceAll(ip, ".", "-")] = ips[ip]
		case kept && (key.Kind == "ReplicaSet" || key.Kind == "ControllerRevision"):
			// The whole name too, since db-5f6d begins as the Pod db-5 does.
			cut := strings.LastIndex(key.Name, "-") + 1
			names = append(names, []string{key.Name, key.Name[:cut] + "<revision>"}, []string{key.Name[cut:], "<revision>"}, []string{string(obj.GetUID()), "<UID of a revision>"})
		}
	}
	return names, ips
}

// pairPods renumbers the Pods of got, so that each that has an equal in want is compared with that.
func (c comparison) pairPods() comparison {
	wanted, got := podsByAlias(c.want), podsByAlias(c.got)
	entries := maps.Clone(c.got.entries)
	for alias, pods := range got {
		if len(pods) < 2 && len(wanted[alias]) < 2 {
			continue
		}
		digest := func(e entry) string { return c.steady(alias, e.fields).digest() }
		places := slices.Clone(wanted[alias])
		var unpaired []entry
		for _, key := range pods {
			delete(entries, key)
		}
		for _, key := range pods {
			pod := c.got.entries[key]
			own := digest(pod)
			if i := slices.IndexFunc(places, func(place object.Key) bool { return digest(c.want.entries[place]) == own }); i >= 0 {
				entries[places[i]] = pod
				places = slices.Delete(places, i, i+1)
			} else {
				unpaired = append(unpaired, pod)
			}
		}
		for i, pod := range unpaired {
			place := alias
			if place.Name += "#" + strconv.Itoa(len(wanted[alias])+i); i < len(places) {
				place = places[i]
			}
			entries[place] = pod
		}
	}
	c.got.entries = entries
	return c
}

func podsByAlias(v view) map[object.Key][]object.Key {
	pods := map[object.Key][]object.Key{}
	for _, key := range slices.SortedFunc(maps.Keys(v.entries), object.Key.Compare) {
		if key.IsCore("Pod") {
			pods[unnumbered(key)] = append(pods[unnumbered(key)], key)
		}
	}
	return pods
}

// markFollowers finds the differences in Pods, and in the claims of Pods, that only repeat those of their workload.
func (c comparison) markFollowers(differences []Difference) {
	for i, d := range differences {
		workload, kept := c.workloadOf(d)
		if kept && slices.ContainsFunc(differences, func(own Difference) bool {
			return c.aliasOfKey(own.Object) == c.aliasOfKey(workload) && (own.Evidence == 0 || d.Field != "" && own.Field == "spec.template."+d.Field)
		}) {
			differences[i].Evidence |= Follows
		}
	}
}

func (c comparison) workloadOf(d Difference) (workload object.Key, kept bool) {
	if d.Object.IsCore("Pod") {
		return object.WorkloadOf(cmp.Or(c.got.objects[d.Object], c.want.objects[d.Object]))
	}
	if d.Field != "" {
		return workload, false
	}
	return StatefulSetOf(d.Object, State{Objects: c.want.objects}, State{Objects: c.got.objects})
}

// StatefulSetOf returns the StatefulSet, of those that the states have or have had, whose template gives a claim its name.
func StatefulSetOf(claim object.Key, states ...State) (set object.Key, found bool) {
	if !claim.IsCore("PersistentVolumeClaim") {
		return set, false
	}
	for _, s := range states {
		for _, obj := range slices.AppendSeq(slices.Clone(s.Origin.Deleted), maps.Values(s.Objects)) {
			if set = object.KeyOf(obj); set.QualifiedKind() != "StatefulSet.apps" || set.Namespace != claim.Namespace {
				continue
			}
			for _, template := range object.Items(obj.Object, "spec", "volumeClaimTemplates") {
				ordinal, named := strings.CutPrefix(claim.Name, object.Field[string](template, "metadata", "name")+"-"+set.Name+"-")
				if _, err := strconv.Atoi(ordinal); named && err == nil {
					return set, true
				}
			}
		}
	}
	return object.Key{}, false
}

// IsWord reports whether a value has no digits. Counters, clocks and hashes have, and they vary or come back by chance.
func IsWord(value string) bool { return !strings.ContainsAny(value, "0123456789") }
