package chaosmesh

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// apiServerAddresses lists where a pod may send its requests: the kubernetes Service, and what is behind it.
// Each has its port, so that other traffic with a node, such as the kubelet's probes, goes on.
func apiServerAddresses(ctx context.Context, c client.Client) ([]string, error) {
	var service corev1.Service
	var behind discoveryv1.EndpointSliceList
	key := client.ObjectKey{Namespace: metav1.NamespaceDefault, Name: "kubernetes"}
	if err := errors.Join(
		c.Get(ctx, key, &service),
		c.List(ctx, &behind, client.InNamespace(key.Namespace), client.MatchingLabels{discoveryv1.LabelServiceName: key.Name}),
	); err != nil {
		return nil, fmt.Errorf("cannot find the API server's addresses: %w", err)
	}
	var addresses []string
	add := func(host string, port int32) {
		if ip, err := netip.ParseAddr(host); err == nil && ip.Is4() {
			addresses = append(addresses, netip.AddrPortFrom(ip, uint16(port)).String())
		}
	}
	for _, port := range service.Spec.Ports {
		add(service.Spec.ClusterIP, port.Port)
	}
	for _, slice := range behind.Items {
		for _, endpoint := range slice.Endpoints {
			for _, port := range slice.Ports {
				if port.Port != nil {
					add(endpoint.Addresses[0], *port.Port)
				}
			}
		}
	}
	if len(addresses) == 0 {
		// An experiment with no target would strike all traffic.
		return nil, errors.New("the API server has no IPv4 address, and Chaos Mesh can aim at no other")
	}
	slices.Sort(addresses)
	return slices.Compact(addresses), nil
}
