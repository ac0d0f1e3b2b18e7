package apply

import (
	"context"
	"errors"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/reconverge/reconverge/internal/cluster/catalog"
	"github.com/reconverge/reconverge/internal/model/object"
)

// applyService lets the server choose anew the addresses and ports that it cannot grant, as when another cluster
// allotted them. Those that it can grant stay, since nothing tells them from ones that the user chose.
func (w *Writer) applyService(ctx context.Context, r catalog.Resource, obj *unstructured.Unstructured) error {
	spec := object.Field[map[string]any](obj.Object, "spec")
	current := w.Mirror.Get(object.KeyOf(obj))
	wasHeadless := current != nil && object.Field[string](current.Object, "spec", "clusterIP") == corev1.ClusterIPNone
	for {
		err := w.apply(ctx, r, obj)
		var dropped bool
		for _, name := range refusedFields(err) {
			switch name {
			case "clusterIP", "clusterIPs":
				dropped = !wasHeadless && dropAddresses(spec) || dropped
			case "ipFamilies", "ipFamilyPolicy":
				dropped = dropFamilies(spec) || dropped
			case "nodePort":
				for _, port := range object.Items(spec, "ports") {
					dropped = dropPort(port, name) || dropped
				}
			case "healthCheckNodePort":
				dropped = dropPort(spec, name) || dropped
			}
		}
		if !dropped {
			return err
		}
	}
}

// refusedFields returns the last name in the path of each field whose value the server refuses.
func refusedFields(err error) (names []string) {
	refusal, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || refusal.ErrStatus.Details == nil {
		return nil
	}
	if apierrors.IsInternalError(err) && strings.Contains(err.Error(), "HealthCheck NodePort") {
		return []string{"healthCheckNodePort"}
	}
	for _, cause := range refusal.ErrStatus.Details.Causes {
		if cause.Type == metav1.CauseTypeFieldValueInvalid || strings.Contains(cause.Message, "immutable") {
			name, _, _ := strings.Cut(cause.Field[strings.LastIndex(cause.Field, ".")+1:], "[")
			names = append(names, name)
		}
	}
	return names
}

// dropAddresses leaves None, and what is no address at all.
func dropAddresses(spec map[string]any) bool {
	addresses := slices.Clone(object.Field[[]any](spec, "clusterIPs"))
	if first := object.Field[string](spec, "clusterIP"); first != "" {
		addresses = append(addresses, first)
	}
	for _, address := range addresses {
		text, _ := address.(string)
		if _, err := netip.ParseAddr(text); err != nil {
			return false
		}
	}
	delete(spec, "clusterIP")
	delete(spec, "clusterIPs")
	return len(addresses) > 0
}

func dropFamilies(spec map[string]any) bool {
	had := spec["ipFamilies"] != nil || spec["ipFamilyPolicy"] != nil
	delete(spec, "ipFamilies")
	delete(spec, "ipFamilyPolicy")
	return had
}

func dropPort(fields map[string]any, name string) bool {
	isPort := len(validation.IsValidPortNum(int(object.Field[int64](fields, name)))) == 0
	if isPort {
		delete(fields, name)
	}
	return isPort
}
