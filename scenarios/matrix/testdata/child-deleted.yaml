apiVersion: reconverge.dev/v1alpha1
kind: Scenario
metadata:
  name: child-deleted
  description: The ConfigMap can be deleted, whichever input came first.
spec:
  crds: ../../../fixtures/operator/config/crds.yaml
  workloads: ready
  given: ../../../fixtures/operator/config/samples/2-backend.yaml
  steps:
    - anyOrder:
        - apply: ../../../fixtures/operator/config/samples/1-secret.yaml
        - apply: ../../../fixtures/operator/config/samples/3-widget.yaml
    - delete: {kind: ConfigMap, name: demo-config}
  expect:
    - object: {kind: Widget, name: demo}
      condition: {type: Ready, status: "True"}
