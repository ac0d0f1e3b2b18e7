apiVersion: reconverge.dev/v1alpha1
kind: Scenario
metadata:
  name: long-failure
  description: An experiment that lasts until it is interrupted.
spec:
  crds: ../../../fixtures/specimens/crds
  steps:
    - experiment: {type: podFailure, duration: 1h}
