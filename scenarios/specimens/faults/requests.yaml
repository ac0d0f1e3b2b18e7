apiVersion: reconverge.dev/v1alpha1
kind: Scenario
metadata:
  name: requests
  description: The twin of stale-cache makes one child, however its requests fail.
spec:
  crds: ../../../fixtures/specimens/crds
  within: 5s
  steps:
    - fault: {type: error, status: 429, match: {verb: create, kind: ConfigMap}}
    - fault: {type: cut, match: {verb: create, kind: ConfigMap}}
    - fault: {type: lostReply, match: {verb: create, kind: ConfigMap}}
    - fault: {type: error, status: 403, match: {verb: get, kind: Widget}}
    - fault: {type: error, status: 503, match: {verb: list, kind: ConfigMap}}
    - fault: {type: error, status: 409, match: {kind: Widget, subresource: status}}
    - fault: {type: delay, delay: 500ms, match: {kind: Widget, subresource: status}}
    - apply: ../../../fixtures/specimens/manifests/stale-cache/widget.yaml
  expect:
    - object: {kind: Widget, name: demo}
      condition: {type: Ready}
    - object: {kind: ConfigMap, name: "demo-*"}
      count: 1
      fields: {data: {value: blue}}
