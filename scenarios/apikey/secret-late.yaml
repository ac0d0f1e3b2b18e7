apiVersion: reconverge.dev/v1alpha1
kind: Scenario
metadata:
  name: secret-late
  description: A key is approved whether it comes before or after its Secret.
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
  steps:
    - anyOrder:
        - apply: ../../fixtures/apikey/6-secret.yaml
        - apply: ../../fixtures/apikey/7-key.yaml
  expect:
    - object: {kind: APIKey, namespace: consumer, name: demo-key}
      condition: {type: Approved}
    - object: {kind: Secret, namespace: kuadrant-system, name: devportal-consumer-demo-key-cfcc1ec5}
      fields: {data: {api_key: Zmlyc3QtdmFsdWU=}} # first-value
