apiVersion: reconverge.dev/v1alpha1
kind: Scenario
metadata:
  name: hot-loop
  description: The writes stop once a widget is ready.
spec:
  crds: ../../fixtures/specimens/crds
  within: 3s
  horizon: 3s
  steps:
    - apply: ../../fixtures/specimens/manifests/hot-loop/widget.yaml
  expect:
    - object: {kind: Widget, name: demo}
      condition: {type: Ready}
