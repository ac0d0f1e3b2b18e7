apiVersion: reconverge.dev/v1alpha1
kind: Scenario
metadata:
  name: denial
  description: A denied key is never live, even for a moment, although its product approves automatically.
spec:
  crds: [../../controller/config/crd, ../../fixtures/crds]
  subject:
    serviceAccount: apikey-system/apikey-controller
  given:
    - ../../controller/config/rbac
    - ../../fixtures/apikey/0-namespaces.yaml
    - ../../fixtures/apikey/1-kuadrant.yaml
    - ../../fixtures/apikey/2-route.yaml
    - ../../fixtures/apikey/3-authpolicy.yaml
    - ../../fixtures/apikey/4-planpolicy.yaml
    - ../../fixtures/apikey/6-secret.yaml
  steps:
    - apply: ../../fixtures/apikey-variants/denial.yaml
    - anyOrder:
        - apply: ../../fixtures/apikey-variants/approval.yaml
        - apply: ../../fixtures/apikey/7-key.yaml
        - apply: ../../fixtures/apikey/5-product.yaml
  expect:
    - object: {kind: APIKey, namespace: consumer, name: demo-key}
      condition: {type: Denied}
    - object: {kind: APIKeyRequest, namespace: store, name: consumer-demo-key-cfcc1ec5}
      condition: {type: Denied}
  never:
    - object: {kind: Secret, name: "devportal-*"}
    - object: {kind: APIKey, namespace: consumer, name: demo-key}
      condition: {type: Approved}
