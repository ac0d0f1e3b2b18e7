package node

import (
	"context"
	"fmt"
	"hash/crc32"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/object"
)

// giveAddress gives one to an Ingress, or to a Service of the type LoadBalancer. It is the same in every run, and never the node's.
func (n *Node) giveAddress(ctx context.Context, obj *unstructured.Unstructured) (how string, err error) {
	key := object.KeyOf(obj)
	if object.IsTerminating(obj) || len(object.Items(obj.Object, "status", "loadBalancer", "ingress")) > 0 {
		return "", nil
	}
	sum := crc32.ChecksumIEEE([]byte(key.Path()))
	ip := fmt.Sprintf("198.19.%d.%d", 1+sum/hostsPerBlock%hostsPerBlock, 1+sum%hostsPerBlock)
	var result metav1.Object
	if key.IsCore("Service") {
		service := typed[corev1.Service](obj)
		service.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{IP: ip}}
		result, err = n.client.Services(key.Namespace).UpdateStatus(ctx, service, metav1.UpdateOptions{})
	} else {
		ingress := typed[networkingv1.Ingress](obj)
		ingress.Status.LoadBalancer.Ingress = []networkingv1.IngressLoadBalancerIngress{{IP: ip}}
		result, err = n.network.Ingresses(key.Namespace).UpdateStatus(ctx, ingress, metav1.UpdateOptions{})
	}
	if done, err := n.note(write{"update", "status", key}, result, err); !done {
		return "", err
	}
	return "got an address", nil
}
