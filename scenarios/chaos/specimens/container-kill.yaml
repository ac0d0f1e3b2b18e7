apiVersion: reconverge.dev/v1alpha1
kind: Scenario
metadata:
  name: memory-only-container-kill
  description: A widget's old ConfigMap is deleted, though the container that created it was killed.
spec:
  crds: ../../../fixtures/specimens/crds
  within: 10s
  horizon: 10s
  steps:
    - apply: ../../../fixtures/specimens/manifests/memory-only/widget.yaml
    - expect: {object: {kind: ConfigMap, name: demo-blue}}
    - experiment: ../own/container-kill.yaml
    - patch:
        object: {kind: Widget, name: demo}
        merge: {spec: {value: green}}
  expect:
    - object: {kind: Widget, name: demo}
      condition: {type: Ready}
    - object: {kind: ConfigMap, name: demo-green}
    - object: {kind: ConfigMap, name: demo-blue}
      absent: true
