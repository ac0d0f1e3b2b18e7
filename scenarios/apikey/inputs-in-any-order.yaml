apiVersion: reconverge.dev/v1alpha1
kind: Scenario
metadata:
  name: inputs-in-any-order
  description: The seven inputs lead to the same state in every order.
spec:
  crds: [../../controller/config/crd, ../../fixtures/crds]
  subject:
    serviceAccount: apikey-system/apikey-controller
  given:
    - ../../controller/config/rbac
    - ../../fixtures/apikey/0-namespaces.yaml
  maxOrders: 16
  steps:
    - anyOrder:
        - apply: ../../fixtures/apikey/1-kuadrant.yaml
        - apply: ../../fixtures/apikey/2-route.yaml
        - apply: ../../fixtures/apikey/3-authpolicy.yaml
        - apply: ../../fixtures/apikey/4-planpolicy.yaml
        - apply: ../../fixtures/apikey/5-product.yaml
        - apply: ../../fixtures/apikey/6-secret.yaml
        - apply: ../../fixtures/apikey/7-key.yaml
  expect:
    - object: {kind: APIKey, namespace: consumer, name: demo-key}
      condition: {type: Approved}
      fields:
        status:
          apiHostname: api.example.com
          limits: {daily: 100}
          authScheme: {credentials: {authorizationHeader: {prefix: APIKEY}}}
    - object: {kind: APIProduct, namespace: store, name: demo-api}
      condition: {type: Ready}
    - object: {kind: APIKeyRequest, namespace: store, name: consumer-demo-key-cfcc1ec5}
      condition: {type: Approved}
    - object: {kind: APIKeyApproval, namespace: store, name: consumer-demo-key-cfcc1ec5-auto}
      condition: {type: Valid}
    - object: {kind: Secret, namespace: kuadrant-system, name: devportal-consumer-demo-key-cfcc1ec5}
      fields: {data: {api_key: Zmlyc3QtdmFsdWU=}} # first-value
