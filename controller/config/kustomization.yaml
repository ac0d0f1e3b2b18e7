# The reference controller as it runs in a cluster. The CRDs of Kuadrant and the Gateway API must be there too.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - crd/devportal.kuadrant.io_apikeyapprovals.yaml
  - crd/devportal.kuadrant.io_apikeyrequests.yaml
  - crd/devportal.kuadrant.io_apikeys.yaml
  - crd/devportal.kuadrant.io_apiproducts.yaml
  - rbac/account.yaml
  - rbac/role.yaml
  - rbac/role_binding.yaml
  - manager/deployment.yaml
