apiVersion: reconverge.dev/v1alpha1
kind: Scenario
metadata:
  name: informer-lookup-failure-apikey
  description: A key is approved although every cached List of keys fails while its Secret arrives.
spec:
  crds: [../../controller/config/crd, ../../fixtures/crds]
  given:
    - ../../fixtures/apikey/0-namespaces.yaml
    - ../../fixtures/apikey/1-kuadrant.yaml
    - ../../fixtures/apikey/2-route.yaml
    - ../../fixtures/apikey/3-authpolicy.yaml
    - ../../fixtures/apikey/4-planpolicy.yaml
    - ../../fixtures/apikey/5-product.yaml
    - ../../fixtures/apikey/7-key.yaml
  steps:
    - expect:
        - object: {kind: APIKey, namespace: consumer, name: demo-key}
          condition: {type: Failed, reason: SecretNotFound}
    - fault: {type: lookup, match: {verb: list, kind: APIKey}}
    - apply: ../../fixtures/apikey/6-secret.yaml
    - heal: {}
  expect:
    - object: {kind: APIKey, namespace: consumer, name: demo-key}
      condition: {type: Approved}
