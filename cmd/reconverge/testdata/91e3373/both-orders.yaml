apiVersion: reconverge.dev/v1alpha1
kind: Scenario
metadata: {name: both-orders}
spec:
  within: 2s
  steps:
    - anyOrder:
        - apply: {apiVersion: v1, kind: Secret, metadata: {name: value}, stringData: {k: hunter2}}
        - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: source}}
  expect: [{object: {kind: ConfigMap, name: copy}, fields: {data: {length: "7"}}}]
