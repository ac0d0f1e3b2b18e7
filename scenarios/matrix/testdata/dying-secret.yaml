apiVersion: reconverge.dev/v1alpha1
kind: Scenario
metadata:
  name: dying-secret
  description: A Widget arrives while its Secret is being deleted.
spec:
  crds: ../../../fixtures/operator/config/crds.yaml
  workloads: ready
  given:
    - apiVersion: v1
      kind: Secret
      metadata: {name: credentials, finalizers: [example.com/backup]}
      stringData: {token: correct-horse-battery}
    - ../../../fixtures/operator/config/samples/2-backend.yaml
  steps:
    - delete: {kind: Secret, name: credentials}
    - apply: ../../../fixtures/operator/config/samples/3-widget.yaml
  expect:
    - object: {kind: Widget, name: demo}
      condition: {type: Ready, status: "True"}
