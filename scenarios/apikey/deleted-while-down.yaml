apiVersion: reconverge.dev/v1alpha1
kind: Scenario
metadata:
  name: deleted-while-down
  description: A key that was deleted while the controller was down is cleaned up when it starts.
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
  steps:
    - expect:
        - object: {kind: APIKey, namespace: consumer, name: demo-key}
          condition: {type: Approved}
        - object: {kind: Secret, namespace: kuadrant-system, name: devportal-consumer-demo-key-cfcc1ec5}
          fields: {data: {api_key: Zmlyc3QtdmFsdWU=}} # first-value
    - stop: {kill: true}
    - delete: ../../fixtures/apikey/7-key.yaml
    - start: {}
  expect:
    - object: {kind: Secret, name: "devportal-*"}
      absent: true
    - object: {kind: APIKeyRequest}
      absent: true
    - object: {kind: APIKeyApproval}
      absent: true
