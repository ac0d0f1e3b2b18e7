apiVersion: reconverge.dev/v1alpha1
kind: Scenario
metadata:
  name: outage
  description: The twin of stale-cache catches up with what happened while it could not reach the API server.
spec:
  crds: ../../../fixtures/specimens/crds
  given: ../../../fixtures/specimens/manifests/stale-cache/widget.yaml
  steps:
    - fault: {type: outage}
    - patch:
        object: {kind: Widget, name: demo}
        merge: {spec: {value: green}}
  expect:
    - object: {kind: Widget, name: demo}
      condition: {type: Ready}
    - object: {kind: ConfigMap, name: "demo-*"}
      count: 1
      fields: {data: {value: green}}
