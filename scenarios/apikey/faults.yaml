apiVersion: reconverge.dev/v1alpha1
kind: Scenario
metadata:
  name: faults
  description: No single kill, error or stale watch in a key's life leaves anything behind.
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
  sweep: [kill, error, hold, relist]
  steps:
    - apply: ../../fixtures/apikey/5-product.yaml
    - expect:
        - object: {kind: APIProduct, namespace: store, name: demo-api}
          condition: {type: AuthPolicyDiscovered}
    - apply: ../../fixtures/apikey/7-key.yaml
    - expect:
        - object: {kind: APIKey, namespace: consumer, name: demo-key}
          condition: {type: Approved}
        - object: {kind: Secret, namespace: kuadrant-system, name: devportal-consumer-demo-key-cfcc1ec5}
          fields: {data: {api_key: Zmlyc3QtdmFsdWU=}} # first-value
    - apply: ../../fixtures/apikey-variants/secret-rotated.yaml
    - expect:
        - object: {kind: Secret, namespace: kuadrant-system, name: devportal-consumer-demo-key-cfcc1ec5}
          fields: {data: {api_key: c2Vjb25kLXZhbHVl}} # second-value
    - delete: ../../fixtures/apikey/7-key.yaml
  expect:
    - object: {kind: Secret, name: "devportal-*"}
      absent: true
    - object: {kind: APIKeyRequest}
      absent: true
    - object: {kind: APIKeyApproval}
      absent: true
  never:
    - object: {kind: APIKey, namespace: consumer, name: demo-key}
      condition: {type: Failed}
