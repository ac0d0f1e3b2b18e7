apiVersion: reconverge.dev/v1alpha1
kind: Scenario
metadata:
  name: external
  description: The twin of lost-identity makes one identity and removes it, however its calls fail.
spec:
  crds: ../../../fixtures/specimens/crds
  externals:
    - name: identity
      command: [bin/specimen, identity-server, --listen, "127.0.0.1:{port}"]
  within: 5s
  steps:
    - fault: {type: error, status: 503, match: {external: identity, method: POST}}
    - fault: {type: cut, match: {external: identity, method: POST}}
    - fault: {type: lostReply, match: {external: identity, method: POST}}
    - fault: {type: delay, delay: 500ms, match: {external: identity, method: GET, path: /identities}}
    - apply: ../../../fixtures/specimens/manifests/lost-identity/widget.yaml
    - expect:
        - object: {kind: Widget, name: demo}
          condition: {type: Ready}
        - external: {name: identity, path: /identities}
          cel: size(self) == 1
    - fault: {type: outage, match: {external: identity}}
    - delete: {kind: Widget, name: demo}
  expect:
    - object: {kind: Widget, name: demo}
      absent: true
    - external: {name: identity, path: /identities}
      cel: size(self) == 0
