package install

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/webhook"
)

// certificateAnnotation marks a Secret that each run fills with a serving certificate. Its value lists further DNS names.
// So a replay file holds no key, and no certificate that expires.
const certificateAnnotation = "reconverge.dev/certificate"

// issueCertificates adds the Secrets that cert-manager or OpenShift would.
func (n *normalizer) issueCertificates() {
	for _, obj := range n.written {
		key, name := keyOf(obj), obj.GetAnnotations()["service.beta.openshift.io/serving-cert-secret-name"]
		var hosts []string
		if key.IsKind("Certificate.cert-manager.io") {
			name = object.Field[string](obj.Object, "spec", "secretName")
			hosts, _, _ = unstructured.NestedStringSlice(obj.Object, "spec", "dnsNames")
		}
		if secret := (object.Key{Kind: "Secret", Namespace: key.Namespace, Name: name}); name != "" && !n.has(secret) {
			n.issue(secret, obj.Source, key.String(), hosts, nil)
		}
	}
}

func (n *normalizer) has(key object.Key) bool {
	return slices.ContainsFunc(slices.Concat(n.Install, n.Given), func(obj scenario.Object) bool { return keyOf(obj) == key })
}

func (n *normalizer) issue(key object.Key, source scenario.Source, maker string, hosts, moreKeys []string) {
	secret := corev1.Secret{Type: corev1.SecretTypeTLS, Data: map[string][]byte{}}
	secret.Namespace, secret.Name = key.Namespace, key.Name
	secret.Annotations = map[string]string{certificateAnnotation: strings.Join(hosts, ",")}
	for _, name := range append([]string{"ca.crt", "tls.crt", "tls.key"}, moreKeys...) {
		secret.Data[name] = []byte{}
	}
	n.Install = append(n.Install, scenario.Object{Unstructured: manifestOf("v1", "Secret", &secret), Source: source})
	n.note(false, "%s gets a certificate of Reconverge's, in place of the one from %s", key, maker)
}

var aboutCertificates = regexp.MustCompile(`(?i)cert|tls|ssl`)

// provideSources makes the certificates that a Pod mounts and nothing declares, and refuses any other source that is missing.
func (n *normalizer) provideSources(pod *Pod) error {
	for _, need := range pod.needs() {
		if need.optional || n.has(need.key) || need.key.Name == object.RootAuthority {
			continue
		}
		if at := slices.IndexFunc(n.Given, func(obj scenario.Object) bool {
			return obj.Key() == object.Key{Kind: need.key.Kind, Name: need.key.Name}
		}); at >= 0 {
			n.Given = slices.Concat(n.Given[:at], InNamespace(n.Given[at:at+1], nil, need.key.Namespace), n.Given[at+1:])
			continue
		}
		job, text := n.jobNaming(need.key.Name)
		isSecret := need.key.Kind == "Secret"
		switch {
		case isSecret && job != "" && aboutCertificates.MatchString(text):
			// kube-webhook-certgen, which most charts use, has names of its own.
			n.issue(need.key, pod.Deployment.Source, job, nil, append(need.entries, "ca", "cert", "key"))
		case isSecret && path.Clean(need.mountPath) == webhook.DefaultCertDir:
			n.issue(need.key, pod.Deployment.Source, "outside the install", nil, need.entries)
		case job != "":
			return pod.Deployment.Source.Errorf("%s of the container %s needs %s, and %s, which may make it, is not run; add it to the given objects (--given)", need.what, pod, need.key, job)
		default:
			return pod.Deployment.Source.Errorf("%s of the container %s needs %s, which the install does not have; add it to the given objects (--given)", need.what, pod, need.key)
		}
	}
	return nil
}

// jobNaming returns the first Job whose Pod mentions a name, and what it says of itself.
func (n *normalizer) jobNaming(name string) (job, text string) {
	for _, obj := range n.written {
		containers, _ := json.Marshal(object.Field[map[string]any](obj.Object, "spec", "template", "spec")) // It was decoded from JSON.
		if obj.Key().IsKind("Job.batch") && strings.Contains(string(containers), name) {
			return obj.Key().String(), obj.GetName() + string(containers)
		}
	}
	return "", ""
}

// Hosts returns the names that the programs' serving certificate must have.
func Hosts(spec scenario.Spec) (hosts []string) {
	pods, _ := podsOf(spec) // The install has been checked.
	for _, service := range slices.Concat(webhookServices(pods), RegisteredServices(spec)) {
		hosts = append(hosts, webhook.HostOf(service))
	}
	for _, obj := range spec.Install {
		hosts = append(hosts, strings.FieldsFunc(obj.GetAnnotations()[certificateAnnotation], func(r rune) bool { return r == ',' })...)
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}

func wantsCertificate(obj scenario.Object) bool {
	_, marked := obj.GetAnnotations()[certificateAnnotation]
	return marked && obj.Key().IsCore("Secret")
}

var (
	keyEntry       = regexp.MustCompile(`(?i)key`)
	authorityEntry = regexp.MustCompile(`(?i)(^|[^a-z])ca`)
)

// withCertificate fills each entry of a Secret by its name.
func withCertificate(secret scenario.Object, pair webhook.KeyPair) scenario.Object {
	return changed(secret, func(fields map[string]any) {
		data := object.Field[map[string]any](fields, "data")
		for name := range data {
			content := pair.Certificate
			if keyEntry.MatchString(name) {
				content = pair.Key
			} else if authorityEntry.MatchString(name) {
				content = pair.Authority
			}
			data[name] = cmp.Or(object.Field[string](data, name), base64.StdEncoding.EncodeToString(content))
		}
	})
}
