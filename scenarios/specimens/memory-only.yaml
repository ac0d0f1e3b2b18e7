apiVersion: reconverge.dev/v1alpha1
kind: Scenario
metadata:
  name: memory-only
  description: A widget's old ConfigMap is deleted, though the process that created it was killed.
spec:
  crds: ../../fixtures/specimens/crds
  within: 3s
  horizon: 3s
  steps:
    - apply: ../../fixtures/specimens/manifests/memory-only/widget.yaml
    - expect: {object: {kind: ConfigMap, name: demo-blue}}
    - restart: {kill: true}
    - patch:
        object: {kind: Widget, name: demo}
        merge: {spec: {value: green}}
  expect:
    - object: {kind: Widget, name: demo}
      condition: {type: Ready}
    - object: {kind: ConfigMap, name: demo-green}
    - object: {kind: ConfigMap, name: demo-blue}
      absent: true
