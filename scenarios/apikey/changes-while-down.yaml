apiVersion: reconverge.dev/v1alpha1
kind: Scenario
metadata:
  name: changes-while-down
  description: What changed while the controller was down is caught up with when it starts.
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
    - stop: {}
    - apply: ../../fixtures/apikey-variants/secret-rotated.yaml
    - delete: ../../fixtures/apikey/1-kuadrant.yaml
    - apply: ../../fixtures/apikey-variants/kuadrant-moved.yaml
    - delete: {kind: APIKeyRequest, namespace: store, name: consumer-demo-key-cfcc1ec5}
    - start: {}
  expect:
    - object: {kind: APIKey, namespace: consumer, name: demo-key}
      condition: {type: Approved}
    - object: {kind: Secret, namespace: kuadrant-moved, name: devportal-consumer-demo-key-cfcc1ec5}
      fields: {data: {api_key: c2Vjb25kLXZhbHVl}} # second-value
    - object: {kind: Secret, namespace: kuadrant-system, name: devportal-consumer-demo-key-cfcc1ec5}
      absent: true
    - object: {kind: APIKeyRequest, namespace: store, name: consumer-demo-key-cfcc1ec5}
      condition: {type: Approved}
