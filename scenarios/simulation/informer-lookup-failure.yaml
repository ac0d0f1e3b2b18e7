apiVersion: reconverge.dev/v1alpha1
kind: Scenario
metadata:
  name: informer-lookup-failure
  description: A dependent is woken although the cached lookup that finds it fails for a while.
spec:
  given:
    - {apiVersion: v1, kind: ConfigMap, metadata: {name: app}, data: {secret: token}}
  steps:
    - expect:
        - object: {kind: ConfigMap, name: app}
          fields: {data: {state: waiting}}
    - fault: {type: lookup, match: {verb: list, kind: ConfigMap}}
    - apply: {apiVersion: v1, kind: Secret, metadata: {name: token}}
    - heal: {}
  expect:
    - object: {kind: ConfigMap, name: app}
      fields: {data: {state: ready}}
