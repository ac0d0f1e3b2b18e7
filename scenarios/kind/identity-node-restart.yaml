apiVersion: reconverge.dev/v1alpha1
kind: Scenario
metadata:
  name: identity-node-restart
  description: A widget finds its identity again when its annotation is lost across a restart of the node.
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
    - pause: {} # or the controller would write the annotation back from memory
    - patch:
        object: {kind: Widget, name: demo}
        merge: {metadata: {annotations: {specimens.reconverge.dev/external-id: null}}}
    - restartNode: {}
  expect:
    - object: {kind: Widget, name: demo}
      condition: {type: Ready}
      cel: "'specimens.reconverge.dev/external-id' in self.metadata.annotations"
