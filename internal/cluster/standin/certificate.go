package standin

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconverge/reconverge/internal/cluster/keys"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/trace"
)

var secretKind = schema.GroupKind{Kind: "Secret"}

// issued has the data of a Secret by its names, so that it is equal in every run.
var issued sync.Map

// issue keeps the Secret that a Certificate names. The Secret goes with it, and so is never taken for a leak.
func (s *Set) issue(ctx context.Context, certificate *unstructured.Unstructured) (changed bool, err error) {
	key := object.Key{Kind: secretKind.Kind, Namespace: certificate.GetNamespace(), Name: object.Field[string](certificate.Object, "spec", "secretName")}
	if certificate.GetKind() != "Certificate" || key.Name == "" || key.Namespace == "" {
		return false, nil
	}
	for former, secret := range s.writer.Mirror.OfKind(secretKind) {
		if former != key && !object.IsTerminating(secret) && slices.Contains(object.OwnerUIDs(secret), certificate.GetUID()) && secret.GetAnnotations()[object.IssuedFor] != "" {
			return true, s.writer.DeleteExactly(ctx, secret, metav1.DeletePropagationBackground)
		}
	}
	commonName := cmp.Or(object.Field[string](certificate.Object, "spec", "commonName"), certificate.GetName())
	names, _, _ := unstructured.NestedStringSlice(certificate.Object, "spec", "dnsNames")
	subject, current := fmt.Sprint(commonName, " ", names), s.writer.Mirror.Get(key)
	if current != nil && object.Field[string](current.Object, "data", "tls.crt") != "" {
		// Another's stays as it is.
		if current.GetAnnotations()[object.IssuedFor] == subject || !slices.Contains(object.OwnerUIDs(current), certificate.GetUID()) {
			return false, nil
		}
	}
	data, err := dataFor(subject, commonName, names)
	if err != nil {
		return false, err
	}
	secret := &unstructured.Unstructured{Object: map[string]any{"data": data}}
	secret.SetAnnotations(map[string]string{object.IssuedFor: subject})
	if current == nil {
		err = s.createSecret(ctx, key, secret, certificate)
	} else {
		_, err = s.patch(ctx, key, "", secret.Object)
	}
	// A real issuer would be turned away too: by a terminating namespace, a quota or a bad name.
	if _, isRefused := errors.AsType[*apierrors.StatusError](err); isRefused {
		return false, nil
	}
	return err == nil, err
}

func dataFor(subject, commonName string, names []string) (map[string]any, error) {
	data, known := issued.Load(subject)
	if !known {
		cert, key, err := keys.SelfSigned(commonName, names, nil)
		if err != nil {
			return nil, fmt.Errorf("issue a certificate for %s: %w", subject, err)
		}
		encode := base64.StdEncoding.EncodeToString
		data, _ = issued.LoadOrStore(subject, map[string]any{"tls.crt": encode(cert), "tls.key": encode(key), "ca.crt": encode(cert)})
	}
	return data.(map[string]any), nil
}

func (s *Set) createSecret(ctx context.Context, key object.Key, secret, owner *unstructured.Unstructured) error {
	client, err := s.writer.ClientFor(key)
	if err != nil {
		return err
	}
	secret.SetGroupVersionKind(secretKind.WithVersion("v1"))
	secret.SetNamespace(key.Namespace)
	secret.SetName(key.Name)
	secret.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: owner.GetAPIVersion(), Kind: owner.GetKind(), Name: owner.GetName(), UID: owner.GetUID()}})
	secret.Object["type"] = "kubernetes.io/tls"
	result, err := s.writer.Create(ctx, client, secret, metav1.CreateOptions{})
	_, err = s.note(trace.Event{Verb: "create", Object: key}, result, err)
	return err
}
