apiVersion: reconverge.dev/v1alpha1
kind: Scenario
metadata:
  name: child-patched
  description: The ConfigMap can be annotated, whichever input came first.
spec:
  crds: ../../../fixtures/operator/config/crds.yaml
  workloads: ready
  given: ../../../fixtures/operator/config/samples/2-backend.yaml
  steps:
    - anyOrder:
        - apply: ../../../fixtures/operator/config/samples/1-secret.yaml
        - apply: ../../../fixtures/operator/config/samples/3-widget.yaml
    - patch:
        object: {kind: ConfigMap, name: demo-config}
        merge: {metadata: {annotations: {reviewed: "yes"}}}
  expect:
    - object: {kind: Widget, name: demo}
      condition: {type: Ready, status: "True"}
