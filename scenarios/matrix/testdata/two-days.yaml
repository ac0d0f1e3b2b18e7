apiVersion: reconverge.dev/v1alpha1
kind: Scenario
metadata:
  name: two-days
  description: A Widget is ready after two days, in which its token has to be renewed.
spec:
  crds: ../../../fixtures/operator/config/crds.yaml
  workloads: ready
  given: ../../../fixtures/operator/config/samples
  steps:
    - wait: 48h
  expect:
    - object: {kind: Widget, name: demo}
      condition: {type: Ready, status: "True"}
