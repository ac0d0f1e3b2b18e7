package node

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"github.com/reconverge/reconverge/internal/cluster/catalog"
	"github.com/reconverge/reconverge/internal/model/object"
)

// The annotations by which the scheduler, the controller manager and a provisioner work together.
const (
	selectedNode     = "volume.kubernetes.io/selected-node"
	wantsProvisioner = "volume.kubernetes.io/storage-provisioner"
	provisionedBy    = "pv.kubernetes.io/provisioned-by"
)

const noProvisioner = "kubernetes.io/no-provisioner"

func classKey(name string) object.Key {
	return object.Key{Group: storagev1.GroupName, Kind: "StorageClass", Name: name}
}

// tendVolumes is the provisioner of every StorageClass. The controller manager does the binding.
func (n *Node) tendVolumes(ctx context.Context) (err error) {
	for _, obj := range n.mirror.Snapshot() {
		switch phase := object.Field[string](obj.Object, "status", "phase"); {
		case object.IsTerminating(obj):
		case object.KeyOf(obj).GroupKind() == catalog.ClaimKind && phase == string(corev1.ClaimPending):
			err = n.provision(ctx, typed[corev1.PersistentVolumeClaim](obj))
		case object.KeyOf(obj).GroupKind() == catalog.VolumeKind && phase == string(corev1.VolumeReleased):
			err = n.reclaim(ctx, typed[corev1.PersistentVolume](obj))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (n *Node) provision(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	if claim.Spec.StorageClassName == nil || claim.Spec.VolumeName != "" {
		return nil
	}
	class, key := typed[storagev1.StorageClass](n.mirror.Get(classKey(*claim.Spec.StorageClassName))), coreKey("PersistentVolume", "", "pvc-"+string(claim.UID))
	switch {
	case class == nil || class.Provisioner == noProvisioner || n.mirror.Get(key) != nil:
		return nil
	case *class.VolumeBindingMode == storagev1.VolumeBindingWaitForFirstConsumer && claim.Annotations[selectedNode] == "":
		return n.selectNode(ctx, claim)
	case claim.Annotations[wantsProvisioner] == "": // The controller manager may yet find a volume.
		return nil
	}
	volume := &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: key.Name, Annotations: map[string]string{provisionedBy: class.Provisioner}},
		Spec: corev1.PersistentVolumeSpec{
			Capacity:    corev1.ResourceList{corev1.ResourceStorage: *claim.Spec.Resources.Requests.Storage()},
			AccessModes: claim.Spec.AccessModes, VolumeMode: claim.Spec.VolumeMode,
			StorageClassName: class.Name, PersistentVolumeReclaimPolicy: *class.ReclaimPolicy,
			ClaimRef:               &corev1.ObjectReference{APIVersion: "v1", Kind: "PersistentVolumeClaim", Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID},
			PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: object.SimulatedDriver, VolumeHandle: key.Name}},
		},
	}
	result, err := n.client.PersistentVolumes().Create(ctx, volume, metav1.CreateOptions{})
	_, err = n.note(write{"create", "", key}, result, err)
	return err
}

// selectNode does the scheduler's part for a claim that waits for its first Pod.
func (n *Node) selectNode(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	if !n.isInUse(claim) {
		return nil
	}
	metav1.SetMetaDataAnnotation(&claim.ObjectMeta, selectedNode, Name)
	result, err := n.client.PersistentVolumeClaims(claim.Namespace).Update(ctx, claim, metav1.UpdateOptions{})
	_, err = n.note(write{"update", "", coreKey("PersistentVolumeClaim", claim.Namespace, claim.Name)}, result, err)
	return err
}

func (n *Node) isInUse(claim *corev1.PersistentVolumeClaim) bool {
	for key, pod := range n.mirror.OfKind(catalog.PodKind) {
		if key.Namespace == claim.Namespace && slices.Contains(claimsOf(typed[corev1.Pod](pod)), claim.Name) {
			return true
		}
	}
	return false
}

// awaitsProvisioner reports whether each of a Pod's claims is bound or about to be. The scheduler says nothing while it waits for that.
func (n *Node) awaitsProvisioner(pod *corev1.Pod) bool {
	return !slices.ContainsFunc(claimsOf(pod), func(name string) bool {
		claim := typed[corev1.PersistentVolumeClaim](n.mirror.Get(coreKey("PersistentVolumeClaim", pod.Namespace, name)))
		return claim == nil || claim.DeletionTimestamp != nil || claim.Status.Phase != corev1.ClaimBound && !n.provisions(claim)
	})
}

// provisions reports whether a claim's class makes a volume once a Pod uses it.
func (n *Node) provisions(claim *corev1.PersistentVolumeClaim) bool {
	class := typed[storagev1.StorageClass](n.mirror.Get(classKey(ptr.Deref(claim.Spec.StorageClassName, ""))))
	return class != nil && class.Provisioner != noProvisioner && *class.VolumeBindingMode == storagev1.VolumeBindingWaitForFirstConsumer
}

func (n *Node) reclaim(ctx context.Context, volume *corev1.PersistentVolume) error {
	if volume.Annotations[provisionedBy] == "" || volume.Spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimDelete {
		return nil
	}
	_, err := n.note(write{"delete", "", coreKey("PersistentVolume", "", volume.Name)}, nil, n.client.PersistentVolumes().Delete(ctx, volume.Name, metav1.DeleteOptions{}))
	return err
}

// growVolume takes a claim one step towards the size that it now asks for. Admission has refused that if its class does not allow it.
// The file system grows last, and only while a Pod uses it.
func (n *Node) growVolume(ctx context.Context, obj *unstructured.Unstructured) (how string, err error) {
	claim := typed[corev1.PersistentVolumeClaim](obj)
	size, volumeKey := *claim.Spec.Resources.Requests.Storage(), coreKey("PersistentVolume", "", claim.Spec.VolumeName)
	volume := typed[corev1.PersistentVolume](n.mirror.Get(volumeKey))
	if claim.Status.Phase != corev1.ClaimBound || volume == nil || size.Cmp(*claim.Status.Capacity.Storage()) <= 0 {
		return "", nil
	}
	only := func(t corev1.PersistentVolumeClaimConditionType) []corev1.PersistentVolumeClaimCondition {
		return []corev1.PersistentVolumeClaimCondition{{Type: t, Status: corev1.ConditionTrue, LastTransitionTime: n.now()}}
	}
	switch conditions := claim.Status.Conditions; {
	case len(conditions) == 0:
		how, claim.Status.Conditions = "began to grow", only(corev1.PersistentVolumeClaimResizing)
	case conditions[0].Type != corev1.PersistentVolumeClaimFileSystemResizePending || size.Cmp(*volume.Spec.Capacity.Storage()) > 0:
		volume.Spec.Capacity[corev1.ResourceStorage] = size
		grown, err := n.client.PersistentVolumes().Update(ctx, volume, metav1.UpdateOptions{})
		if done, err := n.note(write{"update", "", volumeKey}, grown, err); !done {
			return "", err
		}
		how, claim.Status.Conditions = "began to grow", only(corev1.PersistentVolumeClaimFileSystemResizePending)
	case n.isInUse(claim):
		how, claim.Status.Conditions, claim.Status.Capacity = "grew", nil, corev1.ResourceList{corev1.ResourceStorage: size}
	default:
		return "", nil
	}
	result, err := n.client.PersistentVolumeClaims(claim.Namespace).UpdateStatus(ctx, claim, metav1.UpdateOptions{})
	if done, err := n.note(write{"update", "status", object.KeyOf(obj)}, result, err); !done {
		return "", err
	}
	return how, nil
}
