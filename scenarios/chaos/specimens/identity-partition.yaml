apiVersion: reconverge.dev/v1alpha1
kind: Scenario
metadata:
  name: identity-partition
  description: A widget gets its identity after a partition from the external system.
spec:
  crds: ../../../fixtures/specimens/crds
  compare: {historyDependent: true} # the expectations say enough
  steps:
    - experiment: ../own/identity-partition.yaml
    - apply: ../../../fixtures/specimens/manifests/lost-identity/widget.yaml
  expect:
    - object: {kind: Widget, name: demo}
      condition: {type: Ready}
