package controller

//go:generate -command controller-gen go run sigs.k8s.io/controller-tools/cmd/controller-gen@v0.23.0
//go:generate controller-gen object paths=./api/... paths=./internal/kuadrant/...
//go:generate controller-gen crd paths=./api/... output:crd:dir=config/crd
//go:generate controller-gen crd paths=./internal/kuadrant/... output:crd:dir=../fixtures/crds
//go:generate controller-gen rbac:roleName=apikey-controller paths=. output:rbac:dir=config/rbac

// +kubebuilder:rbac:groups=devportal.kuadrant.io,resources=apikeys;apiproducts,verbs=get;list;watch
// +kubebuilder:rbac:groups=devportal.kuadrant.io,resources=apikeyrequests;apikeyapprovals,verbs=get;list;watch;create;update;delete
// +kubebuilder:rbac:groups=devportal.kuadrant.io,resources=apikeys/status;apiproducts/status;apikeyrequests/status;apikeyapprovals/status,verbs=update
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;list;watch;create;update;delete
// +kubebuilder:rbac:groups=gateway.networking.k8s.io,resources=httproutes,verbs=get;list;watch
// +kubebuilder:rbac:groups=kuadrant.io,resources=kuadrants;authpolicies,verbs=list;watch
// +kubebuilder:rbac:groups=extensions.kuadrant.io,resources=planpolicies,verbs=list;watch

// An owner reference with blockOwnerDeletion needs this where the server checks such references.
// +kubebuilder:rbac:groups=devportal.kuadrant.io,resources=apikeyrequests/finalizers,verbs=update

// Leader election.
// +kubebuilder:rbac:namespace=apikey-system,groups=coordination.k8s.io,resources=leases,verbs=get;create;update
// +kubebuilder:rbac:namespace=apikey-system,groups="",resources=events,verbs=create;patch
