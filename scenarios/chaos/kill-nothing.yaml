apiVersion: chaos-mesh.org/v1alpha1
kind: PodChaos
metadata:
  name: reconverge-kill-nothing
  namespace: default
spec:
  action: pod-kill
  mode: all
  selector:
    namespaces: [default]
    labelSelectors: {reconverge.dev/on-no-pod: "true"}
