apiVersion: reconverge.dev/v1alpha1
kind: Scenario
metadata: {name: three-pods}
spec:
  steps:
    - apply:
        apiVersion: apps/v1
        kind: StatefulSet
        metadata: {name: db}
        spec:
          replicas: 3
          selector: {matchLabels: {app: db}}
          template:
            metadata: {labels: {app: db}}
            spec:
              containers: [{name: db, image: "localhost/reconverge-specimens:dev", command: [/quirk, serve]}]
  expect:
    - object: {kind: StatefulSet, name: db}
      fields: {status: {readyReplicas: 3}}
