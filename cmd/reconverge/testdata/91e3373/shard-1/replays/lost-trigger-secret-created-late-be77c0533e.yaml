apiVersion: reconverge.dev/v1alpha1
kind: Scenario
metadata:
  name: lost-trigger-secret-created-late-be77c0533e
  description: 'Secret created late: ConfigMap has the wrong value in data.length.'
  annotations:
    reconverge.dev/project: ../..
spec:
  steps:
    - apply:
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: source}
    - apply:
        apiVersion: v1
        kind: Secret
        metadata: {name: value}
        stringData: {k: hunter2}
  expect:
    - object: {kind: ConfigMap, name: copy}
      fields:
        data:
          length: "7"
  compare:
    historyDependent: true
  within: 2s
  horizon: 2s
