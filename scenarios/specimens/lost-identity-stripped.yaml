apiVersion: reconverge.dev/v1alpha1
kind: Scenario
metadata:
  name: lost-identity-stripped
  description: A widget finds its identity again when the annotation is removed while the controller is down.
spec:
  crds: ../../fixtures/specimens/crds
  externals:
    - name: identity
      command: [bin/specimen, identity-server, --listen, "127.0.0.1:{port}"]
  within: 3s
  horizon: 3s
  given: ../../fixtures/specimens/manifests/lost-identity/widget.yaml
  steps:
    - expect:
        - object: {kind: Widget, name: demo}
          condition: {type: Ready}
    - stop: {}
    - patch:
        object: {kind: Widget, name: demo}
        merge: {metadata: {annotations: {specimens.reconverge.dev/external-id: null}}}
    - start: {}
  expect:
    - object: {kind: Widget, name: demo}
      condition: {type: Ready}
      cel: "'specimens.reconverge.dev/external-id' in self.metadata.annotations"
    - external: {name: identity, path: /identities}
      cel: size(self) == 1
