apiVersion: reconverge.dev/v1alpha1
kind: Scenario
metadata:
  name: identity-failure
  description: A widget gets its identity after the external system has been down.
spec:
  crds: ../../../fixtures/specimens/crds
  compare: {historyDependent: true} # the expectations say enough
  steps:
    - experiment: ../own/identity-failure.yaml
    - apply: ../../../fixtures/specimens/manifests/lost-identity/widget.yaml
  expect:
    - object: {kind: Widget, name: demo}
      condition: {type: Ready}
