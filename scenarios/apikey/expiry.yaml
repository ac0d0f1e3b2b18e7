apiVersion: reconverge.dev/v1alpha1
kind: Scenario
metadata:
  name: expiry
  description: An expired key loses its enforcement Secret, and keeps its request.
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
    - patch:
        object: {kind: APIKey, namespace: consumer, name: demo-key}
        merge: {spec: {expiresAt: "2020-01-01T00:00:00Z"}}
  expect:
    - object: {kind: APIKey, namespace: consumer, name: demo-key}
      condition: {type: Expired, reason: KeyExpired}
    - object: {kind: APIKeyRequest, namespace: store, name: consumer-demo-key-cfcc1ec5}
      condition: {type: Expired}
    - object: {kind: Secret, name: "devportal-*"}
      absent: true
  never:
    - object: {kind: Secret, name: "devportal-*"}
      fields: {metadata: {annotations: {secret.kuadrant.io/expires-at: "2020-01-01T00:00:00Z"}}}
