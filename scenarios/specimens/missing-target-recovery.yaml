apiVersion: reconverge.dev/v1alpha1
kind: Scenario
metadata:
  name: missing-target-recovery
  description: A target is made soon after its CRD is installed.
spec:
  crds: ../../fixtures/specimens/crds/specimens.reconverge.dev_widgets.yaml
  within: 3s
  horizon: 90s # The wait ends with the recovery.
  steps:
    - apply: ../../fixtures/specimens/manifests/missing-target/widget.yaml
    - apply: ../../fixtures/specimens/crds/specimens.reconverge.dev_backends.yaml
  expect:
    - object: {kind: Widget, name: demo}
      condition: {type: Ready}
