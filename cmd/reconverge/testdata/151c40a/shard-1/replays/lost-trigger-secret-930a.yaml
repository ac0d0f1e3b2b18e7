apiVersion: reconverge.dev/v1alpha1
kind: Scenario
metadata:
  name: lost-trigger-secret-930a
  description: ConfigMap default/copy has data.length "0", which should be "7". Secret default/value was created at step 2 and no write followed. The subject does not watch the kind Secret. A restart mends it.
spec:
  steps:
    - apply:
        apiVersion: v1
        kind: ConfigMap
        metadata:
          name: source
    - apply:
        apiVersion: v1
        kind: Secret
        metadata:
          name: value
        stringData:
          k: hunter2
  expect:
    - object: {kind: ConfigMap, name: copy}
      fields:
        data:
          length: "7"
  compare:
    historyDependent: true
  within: 2s
  horizon: 2s
