apiVersion: chaos-mesh.org/v1alpha1
kind: PodChaos
metadata:
  name: identity-failure
  namespace: specimen-system
spec:
  action: pod-failure
  duration: 15s
  mode: all
  selector:
    labelSelectors: {app.kubernetes.io/name: identity}
    namespaces: [specimen-system]
