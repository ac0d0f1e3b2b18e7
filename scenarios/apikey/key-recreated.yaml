apiVersion: reconverge.dev/v1alpha1
kind: Scenario
metadata:
  name: key-recreated
  description: A key that is made again under the same name does not inherit an approval.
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
    - ../../fixtures/apikey-variants/product-manual.yaml
    - ../../fixtures/apikey/7-key.yaml
  steps:
    - apply: ../../fixtures/apikey-variants/approval.yaml
    - expect:
        - object: {kind: APIKey, namespace: consumer, name: demo-key}
          condition: {type: Approved}
        - object: {kind: Secret, namespace: kuadrant-system, name: devportal-consumer-demo-key-cfcc1ec5}
          fields: {data: {api_key: Zmlyc3QtdmFsdWU=}} # first-value
    - stop: {}
    - delete: ../../fixtures/apikey/7-key.yaml
    - apply: ../../fixtures/apikey/7-key.yaml
    - start: {}
  expect:
    - object: {kind: APIKey, namespace: consumer, name: demo-key}
      condition: {type: Pending}
    - object: {kind: Secret, name: "devportal-*"}
      absent: true
    - object: {kind: APIKeyApproval}
      absent: true
