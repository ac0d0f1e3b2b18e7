apiVersion: reconverge.dev/v1alpha1
kind: Scenario
metadata:
  name: many-orders
  description: A Widget becomes ready in each of twelve orders, which all end alike.
spec:
  crds: ../../../fixtures/operator/config/crds.yaml
  workloads: ready
  maxOrders: 12
  steps:
    - anyOrder:
        - apply: ../../../fixtures/operator/config/samples/1-secret.yaml
        - apply: ../../../fixtures/operator/config/samples/2-backend.yaml
        - apply: ../../../fixtures/operator/config/samples/3-widget.yaml
        - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: bystander}}
  expect:
    - object: {kind: Widget, name: demo}
      condition: {type: Ready, status: "True"}
