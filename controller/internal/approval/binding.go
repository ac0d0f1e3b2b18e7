package approval

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	devportal "github.com/reconverge/reconverge/controller/api/v1alpha1"
	"github.com/reconverge/reconverge/controller/internal/names"
)

// boundTo holds REQUEST/UID: the key that an approval first met under that
// request's name. Pointing the approval at another request makes it a new decision.
const boundTo = "devportal.kuadrant.io/bound-to"

// IsAutomatic reports whether the controller made this decision. One that a
// person has edited into a denial is that person's.
func IsAutomatic(a *devportal.APIKeyApproval) bool {
	_, reserved := names.KeyOfAutoApproval(a.Name)
	return reserved && a.Spec.Approved
}

// Bind ties the decision to this key, and to no later one of the same name.
func Bind(a *devportal.APIKeyApproval, key *devportal.APIKey) {
	metav1.SetMetaDataAnnotation(&a.ObjectMeta, boundTo, a.Spec.APIKeyRequestRef.Name+"/"+string(key.UID))
}

// Outlived reports whether the decision was made on a key other than this one, which may be nil.
func Outlived(a *devportal.APIKeyApproval, key *devportal.APIKey) bool {
	uid, bound := strings.CutPrefix(a.Annotations[boundTo], a.Spec.APIKeyRequestRef.Name+"/")
	return bound && (key == nil || key.UID != types.UID(uid))
}

// Release takes a decision out of its request's ownership, so that the garbage
// collector spares it when the request goes. It reports whether it changed anything.
func Release(a *devportal.APIKeyApproval) bool {
	before := len(a.OwnerReferences)
	a.OwnerReferences = slices.DeleteFunc(a.OwnerReferences, func(owner metav1.OwnerReference) bool {
		return owner.Kind == "APIKeyRequest" && owner.APIVersion == devportal.GroupVersion.String()
	})
	return len(a.OwnerReferences) != before
}
