apiVersion: reconverge.dev/v1alpha1
kind: Scenario
metadata:
  name: baseline-crashes
  description: The baseline has a Widget with no probe.
spec:
  crds: ../../../fixtures/operator/config/crds.yaml
  workloads: ready
  given: ../../../fixtures/operator/config/samples
  baseline:
    given: ../../../fixtures/operator/config/minimal.yaml
