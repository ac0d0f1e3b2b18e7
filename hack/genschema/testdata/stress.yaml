apiVersion: chaos-mesh.org/v1alpha1
kind: StressChaos
metadata: {name: busy, namespace: team}
spec:
  mode: all
  selector: {labelSelectors: {app: demo}}
  stressors: {cpu: {workers: 1}}
