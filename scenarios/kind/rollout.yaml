apiVersion: reconverge.dev/v1alpha1
kind: Scenario
metadata:
  name: rollout
  description: A key is approved, and follows its Secret, across a rolling restart and a time with no pod.
spec:
  crds: [../../controller/config/crd, ../../fixtures/crds]
  given:
    - ../../fixtures/apikey/0-namespaces.yaml
    - ../../fixtures/apikey/1-kuadrant.yaml
    - ../../fixtures/apikey/2-route.yaml
    - ../../fixtures/apikey/3-authpolicy.yaml
    - ../../fixtures/apikey/4-planpolicy.yaml
    - ../../fixtures/apikey/5-product.yaml
  steps:
    - apply: ../../fixtures/apikey/7-key.yaml
    - rollout: {}
    - apply: ../../fixtures/apikey/6-secret.yaml
    - stop: {}
    - apply: ../../fixtures/apikey-variants/secret-rotated.yaml
    - start: {}
  expect:
    - object: {kind: APIKey, namespace: consumer, name: demo-key}
      condition: {type: Approved}
    - object: {kind: Secret, namespace: kuadrant-system, name: devportal-consumer-demo-key-cfcc1ec5}
      fields: {data: {api_key: c2Vjb25kLXZhbHVl}} # second-value
