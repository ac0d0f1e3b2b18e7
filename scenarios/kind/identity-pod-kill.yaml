apiVersion: reconverge.dev/v1alpha1
kind: Scenario
metadata:
  name: identity-pod-kill
  description: A widget keeps its identity when the controller's pod is merely killed.
spec:
  crds: ../../fixtures/specimens/crds
  compare: {historyDependent: true} # the expectations say enough
  within: 15s
  horizon: 15s
  given: ../../fixtures/specimens/manifests/lost-identity/widget.yaml
  steps:
    - expect:
        - object: {kind: Widget, name: demo}
          condition: {type: Ready}
    - stop: {kill: true}
    - start: {}
  expect:
    - object: {kind: Widget, name: demo}
      condition: {type: Ready}
      cel: "'specimens.reconverge.dev/external-id' in self.metadata.annotations"
