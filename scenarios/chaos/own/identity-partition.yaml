apiVersion: chaos-mesh.org/v1alpha1
kind: NetworkChaos
metadata:
  name: identity-partition
  namespace: specimen-system
spec:
  action: partition
  duration: 10s
  direction: both
  mode: all
  selector:
    labelSelectors: {app.kubernetes.io/name: specimen}
    namespaces: [specimen-system]
  target:
    mode: all
    selector:
      labelSelectors: {app.kubernetes.io/name: identity}
      namespaces: [specimen-system]
