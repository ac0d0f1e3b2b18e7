apiVersion: reconverge.dev/v1alpha1
kind: Scenario
metadata:
  name: secret-late-compared
  description: A Secret that comes after its Widget leads to the same state as one that was there.
spec:
  crds: ../../../fixtures/operator/config/crds.yaml
  workloads: ready
  given:
    - ../../../fixtures/operator/config/samples/2-backend.yaml
    - ../../../fixtures/operator/config/samples/3-widget.yaml
  steps:
    - apply: ../../../fixtures/operator/config/samples/1-secret.yaml
  baseline:
    given: ../../../fixtures/operator/config/samples
