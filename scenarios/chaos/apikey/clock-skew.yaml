apiVersion: reconverge.dev/v1alpha1
kind: Scenario
metadata:
  name: clock-skew
  description: A key that waits for its Secret is still approved after the controller's clock has been wrong.
spec:
  crds: [../../../controller/config/crd, ../../../fixtures/crds]
  given:
    - ../../../fixtures/apikey/0-namespaces.yaml
    - ../../../fixtures/apikey/1-kuadrant.yaml
    - ../../../fixtures/apikey/2-route.yaml
    - ../../../fixtures/apikey/3-authpolicy.yaml
    - ../../../fixtures/apikey/4-planpolicy.yaml
    - ../../../fixtures/apikey/5-product.yaml
  steps:
    - apply: ../../../fixtures/apikey/7-key.yaml
    - experiment: {type: clockSkew, offset: -10m, duration: 15s}
    - apply: ../../../fixtures/apikey/6-secret.yaml
  expect:
    - object: {kind: APIKey, namespace: consumer, name: demo-key}
      condition: {type: Approved}
    - object: {kind: Secret, namespace: kuadrant-system, name: devportal-consumer-demo-key-cfcc1ec5}
