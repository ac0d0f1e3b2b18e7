# Like a replay file of explore, it has a baseline and no expectation.
apiVersion: reconverge.dev/v1alpha1
kind: Scenario
metadata:
  name: rotated-like-new
  description: A rotated Secret leads to the same state as one that always had the new value.
spec:
  crds: [../../../controller/config/crd, ../../../fixtures/crds]
  workloads: ready
  given: ../../../fixtures/apikey
  steps:
    - apply: ../../../fixtures/apikey-variants/secret-rotated.yaml
  baseline:
    given: [../../../fixtures/apikey, ../../../fixtures/apikey-variants/secret-rotated.yaml]
