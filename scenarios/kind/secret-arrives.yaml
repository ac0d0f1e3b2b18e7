apiVersion: reconverge.dev/v1alpha1
kind: Scenario
metadata:
  name: secret-arrives
  description: The quirk controller copies the length of a Secret that comes late.
spec:
  given: {apiVersion: v1, kind: ConfigMap, metadata: {name: source}}
  steps:
    - apply: {apiVersion: v1, kind: Secret, metadata: {name: value}, stringData: {k: late-value}}
  expect:
    - object: {kind: ConfigMap, name: copy}
      fields: {data: {length: "10"}}
