apiVersion: reconverge.dev/v1alpha1
kind: Scenario
metadata:
  name: no-target
  description: An experiment that selects nothing proves nothing.
spec:
  crds: ../../../fixtures/specimens/crds
  steps:
    - experiment: ../kill-nothing.yaml
