package edits

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/json"
)

// shape is one of Kubernetes' own types, known by its properties. Its fields depend on each other, so it is set as a whole.
type shape struct {
	// has are properties of the type, and lacks is one that it does not have.
	has, lacks string
	// names are those of the fields that have the type, for schemas that leave it free-form.
	names string
	// size is how many properties the type has, if that is more than a few.
	size int
	// value is JSON with placeholders. What a schema does not know is dropped.
	value string
}

// shapes are tried in their order. No value keeps a Pod from running.
var shapes = []shape{
	{has: "accessModes resources", size: 9, value: `{"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "{n}Gi"}}}`},
	{has: "limits requests", names: "resources", value: `{"requests": {"cpu": "{n}0m", "memory": "{memory}"}, "limits": {"cpu": "{cpu}", "memory": "{memory}"}}`},
	{has: "tolerationSeconds", names: "tolerations", value: `{"key": "example.com/{name}", "operator": "Equal", "value": "{token}", "effect": "NoSchedule"}`},
	{has: "nodeAffinity podAffinity", names: "affinity", value: `{"nodeAffinity": ` + nodeAffinity + `}`},
	{has: "preferredDuringSchedulingIgnoredDuringExecution"},
	{has: "maxSkew", names: "topologySpreadConstraints", value: `{"maxSkew": {n}, "topologyKey": "example.com/{name}", "whenUnsatisfiable": "ScheduleAnyway"}`},
	{has: "image name env ports", size: 25, names: "containers initContainers sidecars extraContainers", lacks: "replicas", value: `{"name": "{name}", "image": "registry.invalid/{token}:1.0"}`},
	{has: "name value valueFrom", names: "env extraEnv extraEnvs", value: `{"name": "{variable}", "value": "{token}"}`},
	{has: "configMapRef secretRef prefix", value: `{"configMapRef": {"name": "{ConfigMap}"}}`},
	{has: "failureThreshold periodSeconds", size: 10, names: "livenessProbe readinessProbe startupProbe", value: `{"httpGet": {"path": "/{token}", "port": 8080}, "periodSeconds": 1{n}, "failureThreshold": 1{n}}`},
	{has: "postStart preStop", names: "lifecycle", value: `{"preStop": {"exec": {"command": ["/bin/{token}"]}}}`},
	{has: "fsGroup runAsUser", size: 13, names: "securityContext podSecurityContext", value: `{"runAsUser": 100{n}, "fsGroup": 200{n}}`},
	{has: "allowPrivilegeEscalation capabilities", size: 12, names: "containerSecurityContext", value: `{"runAsUser": 100{n}, "allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}}`},
	{has: "containerPort", value: `{"name": "{portName}", "containerPort": {port}}`},
	{has: "port targetPort name", value: `{"name": "{portName}", "port": {port}}`},
	// Mounts and volumes share their names, wherever in the spec they are.
	{has: "name emptyDir hostPath", size: 31, names: "volumes extraVolumes", value: `{"name": "extra-{entry}", "emptyDir": {"sizeLimit": "{memory}"}}`},
	{has: "emptyDir hostPath", size: 30, value: `{"emptyDir": {"sizeLimit": "{memory}"}}`},
	{has: "mountPath name", size: 7, names: "volumeMounts extraVolumeMounts", value: `{"name": "extra-{entry}", "mountPath": "/{token}"}`},
	{has: "nameservers searches", value: `{"searches": ["{token}.invalid"]}`},
	{has: "hostnames ip", value: `{"ip": "192.0.2.1{entry}", "hostnames": ["{token}.invalid"]}`},
	{has: "matchExpressions matchLabels", value: `{"matchLabels": {"example.com/{name}": "{token}"}}`},
	{has: "rollingUpdate type", value: `{"type": "RollingUpdate", "rollingUpdate": {"maxUnavailable": {n}}}`},
	{has: "maxUnavailable minAvailable", lacks: "enabled", value: `{"maxUnavailable": {n}}`},
	{has: "configMapKeyRef secretKeyRef", value: `{"secretKeyRef": {"name": "{Secret}", "key": "token"}}`},
}

const (
	nodeAffinity = `{"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 1{n}, "preference": {"matchExpressions": [{"key": "example.com/{name}", "operator": "Exists"}]}}]}`
	podAffinity  = `{"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 1{n}, "podAffinityTerm": {"topologyKey": "example.com/{name}", "labelSelector": {"matchLabels": {"app": "{token}"}}}}]}`
)

// fits allows for a few properties more, as a later version has. One with many more only embeds the type, and has fields of its own.
func (known shape) fits(s schema) bool {
	const few, more = 6, 4
	return s.has(strings.Fields(known.has)...) && !s.has(known.lacks) && len(s.properties()) <= max(known.size, few)+more
}

// shapeOf returns nil for a type that it does not know.
func shapeOf(path Path, s schema) *shape {
	if s["x-kubernetes-preserve-unknown-fields"] == true && !s.is("array") && len(s.properties()) < 4 {
		if at := slices.IndexFunc(shapes, func(known shape) bool { return slices.Contains(strings.Fields(known.names), path.name(0)) }); at >= 0 {
			return &shapes[at]
		}
	}
	if s["properties"] == nil {
		return nil
	}
	at := slices.IndexFunc(shapes, func(known shape) bool { return known.fits(s) })
	switch kind := referredKind(path.name(0)); {
	case at >= 0 && shapes[at].value != "":
		return &shapes[at]
	case at >= 0 && s.property(shapes[at].has).items().has("preference"):
		return &shape{value: nodeAffinity}
	case at >= 0:
		return &shape{value: podAffinity}
	case !isReference(s):
		return nil
	case kind != "":
		return &shape{value: `{"name": "{` + kind + `}", "key": "token", "namespace": "{namespace}"}`}
	case s.has("key", "optional"):
		return &shape{value: `{"name": "{Secret}", "key": "token"}`}
	}
	return nil
}

func isReference(s schema) bool {
	return s.has("name") && !slices.ContainsFunc(s.properties(), func(name string) bool {
		return !slices.Contains([]string{"name", "namespace", "key", "optional"}, name)
	})
}

func (i *inventor) shaped(known *shape, path Path, s schema, c choice) any {
	if _, inList := path[len(path)-1].(int); inList {
		path = path[:len(path)-1]
	}
	name, port := fmt.Sprintf("%s-%c", i.word(path), 'a'+c.entry), 18000+4*int(checksum(path.String())%2000)
	text := strings.NewReplacer(
		"{name}", name, "{variable}", variable(name), "{token}", i.token(path, c.nth()), "{namespace}", i.namespace(),
		"{n}", strconv.Itoa(c.variant+2), "{entry}", strconv.Itoa(c.entry+1),
		// The server writes the second of each in another way.
		"{memory}", []string{"320Mi", "1024Mi"}[c.variant%2], "{cpu}", []string{"200m", "1000m"}[c.variant%2],
		"{port}", strconv.Itoa(port+c.nth()), "{portName}", "p"+strconv.Itoa(port+c.entry),
	).Replace(known.value)
	for _, kind := range []string{"Secret", "ConfigMap", "ServiceAccount", "PriorityClass"} {
		if placeholder := "{" + kind + "}"; strings.Contains(text, placeholder) {
			text = strings.ReplaceAll(text, placeholder, i.reference(kind, c.variant+c.entry))
		}
	}
	var value any
	_ = json.Unmarshal([]byte(text), &value) // A test parses every shape.
	if path.name(0) == "resources" && get(c.own, Path{"requests", "storage"}) != nil {
		return map[string]any{"requests": map[string]any{"storage": bumped(fmt.Sprint(get(c.own, Path{"requests", "storage"})), c.variant+1)}}
	}
	return s.pruned(value)
}
