apiVersion: reconverge.dev/v1alpha1
kind: Scenario
metadata:
  name: labelled
  labels: {example.com/tier: smoke}
spec:
  steps:
    - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: app}, data: {secret: token}}
  expect:
    - object: {kind: ConfigMap, name: app}
      fields: {data: {state: ready}}
