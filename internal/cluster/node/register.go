package node

import (
	"context"
	"runtime"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconverge/reconverge/internal/cluster/apply"
)

const (
	// Name is the node's.
	Name   = "reconverge"
	hostIP = "198.19.0.1"
	// storageClass is named as kind's is.
	storageClass = "standard"
	provisioner  = "reconverge.dev/simulated"
)

func register(ctx context.Context, writer *apply.Writer, kubeletPort int) error {
	capacity := map[string]any{"cpu": "1000", "memory": "4Ti", "ephemeral-storage": "100Ti", "pods": "10000"}
	node := map[string]any{
		"apiVersion": "v1", "kind": "Node",
		"metadata": map[string]any{"name": Name, "labels": map[string]any{
			corev1.LabelHostname: Name, corev1.LabelOSStable: "linux", corev1.LabelArchStable: runtime.GOARCH,
		}},
		"status": map[string]any{
			"capacity": capacity, "allocatable": capacity,
			"conditions": []any{map[string]any{"type": "Ready", "status": "True", "reason": "KubeletReady"}},
			// The API server reaches the kubelet by InternalDNS, which controllers seldom read.
			"addresses": []any{
				map[string]any{"type": "InternalIP", "address": hostIP},
				map[string]any{"type": "Hostname", "address": Name},
				map[string]any{"type": "InternalDNS", "address": "127.0.0.1"},
			},
			"daemonEndpoints": map[string]any{"kubeletEndpoint": map[string]any{"Port": int64(kubeletPort)}},
		},
	}
	class := map[string]any{
		"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass",
		"metadata":    map[string]any{"name": storageClass, "annotations": map[string]any{"storageclass.kubernetes.io/is-default-class": "true"}},
		"provisioner": provisioner, "allowVolumeExpansion": true, "volumeBindingMode": "WaitForFirstConsumer",
	}
	objects := []*unstructured.Unstructured{{Object: node}}
	if writer.Mirror.Get(classKey(storageClass)) == nil {
		objects = append(objects, &unstructured.Unstructured{Object: class})
	}
	if _, err := writer.Install(ctx, objects); err != nil {
		return err
	}
	// Admission taints a new node as not ready, and nothing here would lift that.
	return writer.Patch(ctx, coreKey("Node", "", Name), types.MergePatchType, []byte(`{"spec":{"taints":null}}`), "")
}
