apiVersion: reconverge.dev/v1alpha1
kind: Scenario
metadata:
  name: watches
  description: The twin of stale-cache is not misled by a closed watch, a pause or a view from the past.
spec:
  crds: ../../../fixtures/specimens/crds
  within: 5s
  steps:
    - fault: {type: closeWatch, match: {kind: Widget}}
    - fault: {type: staleView, match: {kind: ConfigMap}}
    - pause: {}
    - apply: ../../../fixtures/specimens/manifests/stale-cache/widget.yaml
    - resume: {}
    - expect:
        - object: {kind: Widget, name: demo}
          condition: {type: Ready}
    - restart: {}
  expect:
    - object: {kind: Widget, name: demo}
      condition: {type: Ready}
    - object: {kind: ConfigMap, name: "demo-*"}
      count: 1
      fields: {data: {value: blue}}
