apiVersion: reconverge.dev/v1alpha1
kind: Scenario
metadata:
  name: service-goes
  description: The Service goes with its Widget.
spec:
  crds: ../../../fixtures/operator/config/crds.yaml
  workloads: ready
  given: ../../../fixtures/operator/config/samples
  steps:
    - delete: {object: {kind: Widget, name: demo}}
  expect:
    - object: {kind: Service, name: demo-service}
      absent: true
