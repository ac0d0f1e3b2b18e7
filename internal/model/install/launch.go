package install

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/object"
)

// Node is what a kubelet would know. The zero value knows only the manifests.
type Node struct {
	// Find returns an object as the cluster has it now, or nil.
	Find func(object.Key) *unstructured.Unstructured
	// Token and Authority are the service account's.
	Token, Authority []byte
}

// Launch is what a kubelet would give the container.
type Launch struct {
	Args []string
	// Env holds NAME=VALUE.
	Env []string
	// Volumes has the files of each volume, by its name.
	Volumes map[string]Files
	// Mounts have their subPathExpr worked out.
	Mounts []corev1.VolumeMount
}

// launcher works out one Launch.
type launcher struct {
	*Pod
	Node
	replica int
	env     map[string]string
}

// Launch works out what a replica starts with. Any error is the install's.
func (p *Pod) Launch(node Node, replica int) (launch Launch, err error) {
	l := &launcher{Pod: p, Node: node, replica: replica, env: map[string]string{}}
	if err = l.readEnv(); err == nil {
		launch.Volumes, launch.Mounts, err = l.readVolumes()
	}
	if err != nil {
		return launch, p.Deployment.Source.Errorf("the container %s cannot start: %w", p, err)
	}
	for _, name := range slices.Sorted(maps.Keys(l.env)) {
		launch.Env = append(launch.Env, name+"="+l.env[name])
	}
	for _, arg := range p.Container.Args {
		launch.Args = append(launch.Args, l.expand(arg))
	}
	return launch, nil
}

func (l *launcher) readEnv() error {
	for _, from := range l.Container.EnvFrom {
		data, err := l.dataFor(l.needOfEnvFrom(from))
		if err != nil {
			return err
		}
		for name, value := range data {
			l.env[from.Prefix+name] = string(value)
		}
	}
	for _, variable := range l.Container.Env {
		if err := l.readVariable(variable); err != nil {
			return err
		}
	}
	return nil
}

func (l *launcher) readVariable(variable corev1.EnvVar) (err error) {
	n := l.needOfVariable(variable)
	switch from := variable.ValueFrom; {
	case from == nil || *from == corev1.EnvVarSource{}:
		l.env[variable.Name] = l.expand(variable.Value)
	case n.key.Kind != "":
		data, err := l.dataFor(n)
		if value, found := data[n.entries[0]]; found {
			l.env[variable.Name] = string(value)
		}
		return err
	default:
		if l.env[variable.Name], err = l.downward(from.FieldRef, from.ResourceFieldRef); err != nil {
			return fmt.Errorf("the variable %s %w", variable.Name, err)
		}
	}
	return nil
}

var reference = regexp.MustCompile(`\$\$|\$\([^)]*\)`)

// expand fills in $(NAME). One that is unknown stays, and $$ is a dollar sign.
func (l *launcher) expand(text string) string {
	return reference.ReplaceAllStringFunc(text, func(found string) string {
		if found == "$$" {
			return "$"
		}
		if value, known := l.env[found[2:len(found)-1]]; known {
			return value
		}
		return found
	})
}

func (l *launcher) find(key object.Key) *unstructured.Unstructured {
	if l.Find != nil {
		if current := l.Find(key); current != nil {
			return current
		}
	}
	return l.written[key].Unstructured
}

// dataFor returns the entries of a Secret or a ConfigMap.
func (l *launcher) dataFor(n need) (map[string][]byte, error) {
	data := map[string][]byte{}
	switch source := l.find(n.key); {
	case n.key.Kind == "ConfigMap" && n.key.Name == object.RootAuthority:
		data["ca.crt"] = l.Authority
	case source == nil && !n.optional:
		return nil, fmt.Errorf("%s needs %s, which is not there", n.what, n.key)
	case source == nil:
	case n.key.Kind == "Secret":
		secret := read[corev1.Secret](source)
		merge(data, secret.Data, secret.StringData)
		if secret.Type == corev1.SecretTypeServiceAccountToken {
			merge(data, map[string][]byte{"token": l.Token, "ca.crt": l.Authority}, map[string]string{"namespace": n.key.Namespace})
		}
	default:
		configMap := read[corev1.ConfigMap](source)
		merge(data, configMap.BinaryData, configMap.Data)
	}
	for _, entry := range n.entries {
		if _, found := data[entry]; !found && !n.optional {
			return nil, fmt.Errorf("%s needs the key %q, which %s does not have", n.what, entry, n.key)
		}
	}
	return data, nil
}

func merge(into, binary map[string][]byte, texts map[string]string) {
	maps.Copy(into, binary)
	for name, text := range texts {
		into[name] = []byte(text)
	}
}
