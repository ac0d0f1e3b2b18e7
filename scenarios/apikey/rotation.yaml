apiVersion: reconverge.dev/v1alpha1
kind: Scenario
metadata:
  name: rotation
  description: The enforcement Secret follows the key's value and tier.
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
        - object: {kind: Secret, namespace: kuadrant-system, name: devportal-consumer-demo-key-cfcc1ec5}
          fields: {data: {api_key: Zmlyc3QtdmFsdWU=}} # first-value
    - anyOrder:
        - apply: ../../fixtures/apikey-variants/secret-rotated.yaml
        - patch:
            object: {kind: APIKey, namespace: consumer, name: demo-key}
            merge: {spec: {planTier: gold}}
  expect:
    - object: {kind: APIKey, namespace: consumer, name: demo-key}
      condition: {type: Approved}
      fields: {status: {limits: {daily: 10000}}}
    - object: {kind: Secret, namespace: kuadrant-system, name: devportal-consumer-demo-key-cfcc1ec5}
      fields: {data: {api_key: c2Vjb25kLXZhbHVl}} # second-value
    - object: {kind: Secret, namespace: kuadrant-system, name: devportal-consumer-demo-key-cfcc1ec5}
      fields: {metadata: {annotations: {secret.kuadrant.io/plan-id: gold}}}
