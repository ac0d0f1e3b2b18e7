apiVersion: reconverge.dev/v1alpha1
kind: Scenario
metadata:
  name: secret-late-often
  description: A Widget becomes ready when its Secret comes after it, every time.
spec:
  crds: ../../../fixtures/operator/config/crds.yaml
  workloads: ready
  tries: 3
  given:
    - ../../../fixtures/operator/config/samples/2-backend.yaml
    - ../../../fixtures/operator/config/samples/3-widget.yaml
  steps:
    - apply: ../../../fixtures/operator/config/samples/1-secret.yaml
  expect:
    - object: {kind: Widget, name: demo}
      condition: {type: Ready, status: "True"}
