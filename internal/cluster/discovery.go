package cluster

import (
	"context"
	"encoding/json"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/discovery"
)

// awaitDiscovery returns once both forms of discovery show a CRD in exactly
// the wanted versions. A subject that starts earlier may not look again for long.
func (c *Cluster) awaitDiscovery(ctx context.Context, crd definition, wanted []Resource) error {
	group, plural := crd.groupKind().Group, field[string](crd.Object, "spec", "names", "plural")
	return c.poll(ctx, "discovery to show the change to CRD "+crd.GetName(), func() (bool, error) {
		aggregated, err := c.getDiscovery(ctx, discovery.AcceptV2, "/apis")
		if err != nil {
			return false, err
		}
		aggregatedVersions := items(find(groupsByName(aggregated), "name", group), "versions")
		groups, err := c.getDiscovery(ctx, discovery.AcceptV1, "/apis")
		if err != nil {
			return false, err
		}
		listedVersions := items(find(items(groups, "groups"), "name", group), "versions")

		for _, v := range items(crd.Object, "spec", "versions") {
			version := field[string](v, "name")
			want := slices.ContainsFunc(wanted, func(r Resource) bool { return r.Version == version })
			resources, err := c.getDiscovery(ctx, discovery.AcceptV1, "/apis", group, version)
			if err != nil {
				return false, err
			}
			inAggregated := find(items(find(aggregatedVersions, "version", version), "resources"), "resource", plural) != nil
			inGroup := find(items(resources, "resources"), "name", plural) != nil
			if inAggregated != want || inGroup != want || want && find(listedVersions, "version", version) == nil {
				return false, nil
			}
		}
		return true, nil
	})
}

func groupsByName(aggregated map[string]any) []map[string]any {
	groups := items(aggregated, "items")
	for _, group := range groups {
		group["name"] = field[string](group, "metadata", "name")
	}
	return groups
}

// getDiscovery returns nil for a document that is not served.
func (c *Cluster) getDiscovery(ctx context.Context, accept string, path ...string) (document map[string]any, err error) {
	body, err := c.discovery.RESTClient().Get().AbsPath(path...).SetHeader("Accept", accept).DoRaw(ctx)
	if apierrors.IsNotFound(err) || apierrors.IsServiceUnavailable(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(body, &document)
	return document, err
}
