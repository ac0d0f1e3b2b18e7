apiVersion: chaos-mesh.org/v1alpha1
kind: PodChaos
metadata:
  name: container-kill
spec:
  action: container-kill
  containerNames: [manager]
  mode: one
  selector:
    labelSelectors: {app.kubernetes.io/name: specimen}
    namespaces: [specimen-system]
