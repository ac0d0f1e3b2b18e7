apiVersion: reconverge.dev/v1alpha1
kind: Scenario
metadata:
  name: lost-identity-killed
  description: A widget finds its identity again when the controller dies between creating it and noting its ID.
spec:
  crds: ../../fixtures/specimens/crds
  externals:
    - name: identity
      command: [bin/specimen, identity-server, --listen, "127.0.0.1:{port}"]
  within: 3s
  horizon: 3s
  steps:
    - fault: {type: killAfter, match: {external: identity, method: POST}}
    - apply: ../../fixtures/specimens/manifests/lost-identity/widget.yaml
  expect:
    - object: {kind: Widget, name: demo}
      condition: {type: Ready}
      cel: "'specimens.reconverge.dev/external-id' in self.metadata.annotations"
    - external: {name: identity, path: /identities}
      cel: size(self) == 1
