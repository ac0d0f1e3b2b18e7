apiVersion: reconverge.dev/v1alpha1
kind: Scenario
metadata:
  name: restarts
  description: A restart after any step makes no difference.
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
    - ../../fixtures/apikey-variants/product-manual.yaml
  sweep: [restart]
  steps:
    - apply: ../../fixtures/apikey/7-key.yaml
    - apply: ../../fixtures/apikey/6-secret.yaml
    - apply: ../../fixtures/apikey-variants/approval.yaml
    - apply: ../../fixtures/apikey-variants/secret-rotated.yaml
  expect:
    - object: {kind: APIKey, namespace: consumer, name: demo-key}
      condition: {type: Approved}
    - object: {kind: Secret, namespace: kuadrant-system, name: devportal-consumer-demo-key-cfcc1ec5}
      fields: {data: {api_key: c2Vjb25kLXZhbHVl}} # second-value
