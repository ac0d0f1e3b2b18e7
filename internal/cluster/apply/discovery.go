package apply

import (
	"context"
	"encoding/json"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/discovery"

	"github.com/reconverge/reconverge/internal/cluster/catalog"
	"github.com/reconverge/reconverge/internal/model/object"
)

// awaitDiscovery returns once both forms of discovery show a CRD in exactly
// the wanted versions. A controller that starts earlier may not look again for long.
func (w *Writer) awaitDiscovery(ctx context.Context, crd catalog.Definition, wanted []catalog.Resource) error {
	group, plural := crd.GroupKind().Group, object.Field[string](crd.Object, "spec", "names", "plural")
	return w.Poll(ctx, "discovery to show the change to CRD "+crd.GetName(), func() (bool, error) {
		aggregated, err := w.getDiscovery(ctx, discovery.AcceptV2, "/apis")
		if err != nil {
			return false, err
		}
		aggregatedVersions := object.Items(object.Find(groupsByName(aggregated), "name", group), "versions")
		groups, err := w.getDiscovery(ctx, discovery.AcceptV1, "/apis")
		if err != nil {
			return false, err
		}
		listedVersions := object.Items(object.Find(object.Items(groups, "groups"), "name", group), "versions")

		for _, v := range object.Items(crd.Object, "spec", "versions") {
			version := object.Field[string](v, "name")
			want := slices.ContainsFunc(wanted, func(r catalog.Resource) bool { return r.Version == version })
			resources, err := w.getDiscovery(ctx, discovery.AcceptV1, "/apis", group, version)
			if err != nil {
				return false, err
			}
			inAggregated := object.Find(object.Items(object.Find(aggregatedVersions, "version", version), "resources"), "resource", plural) != nil
			inGroup := object.Find(object.Items(resources, "resources"), "name", plural) != nil
			if inAggregated != want || inGroup != want || want && object.Find(listedVersions, "version", version) == nil {
				return false, nil
			}
		}
		return true, nil
	})
}

func groupsByName(aggregated map[string]any) []map[string]any {
	groups := object.Items(aggregated, "items")
	for _, group := range groups {
		group["name"] = object.Field[string](group, "metadata", "name")
	}
	return groups
}

// getDiscovery returns nil for a document that is not served.
func (w *Writer) getDiscovery(ctx context.Context, accept string, path ...string) (document map[string]any, err error) {
	body, err := w.Discovery.RESTClient().Get().AbsPath(path...).SetHeader("Accept", accept).DoRaw(ctx)
	if apierrors.IsNotFound(err) || apierrors.IsServiceUnavailable(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(body, &document)
	return document, err
}
