apiVersion: reconverge.dev/v1alpha1
kind: Scenario
metadata:
  name: deletions-in-any-order
  description: Nothing that the controller made is left behind, whichever input goes first.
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
    - ../../fixtures/apikey/5-product.yaml
    - ../../fixtures/apikey/6-secret.yaml
    - ../../fixtures/apikey/7-key.yaml
  maxOrders: 10
  steps:
    - expect:
        - object: {kind: Secret, namespace: kuadrant-system, name: devportal-consumer-demo-key-cfcc1ec5}
          fields: {data: {api_key: Zmlyc3QtdmFsdWU=}} # first-value
    - anyOrder:
        - delete: ../../fixtures/apikey/7-key.yaml
        - delete: ../../fixtures/apikey/6-secret.yaml
        - delete: ../../fixtures/apikey/5-product.yaml
        - delete: ../../fixtures/apikey/3-authpolicy.yaml
        - delete: ../../fixtures/apikey/1-kuadrant.yaml
  expect:
    - object: {kind: Secret, name: "devportal-*"}
      absent: true
    - object: {kind: APIKeyRequest}
      absent: true
    - object: {kind: APIKeyApproval}
      absent: true
