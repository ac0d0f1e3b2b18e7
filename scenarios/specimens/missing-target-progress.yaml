apiVersion: reconverge.dev/v1alpha1
kind: Scenario
metadata:
  name: missing-target-progress
  description: A target whose CRD is absent does not hold up the other.
spec:
  crds: ../../fixtures/specimens/crds/specimens.reconverge.dev_widgets.yaml
  within: 3s
  horizon: 3s
  steps:
    - apply: ../../fixtures/specimens/manifests/missing-target/widget.yaml
  expect:
    - object: {kind: ConfigMap, name: demo}
    - object: {kind: Widget, name: demo}
      condition: {type: BackendKept, status: "False", reason: KindNotInstalled}
