apiVersion: reconverge.dev/v1alpha1
kind: Scenario
metadata:
  name: authpolicy-enforced-late
  description: A change to nothing but an AuthPolicy's status reaches the keys that wait for it.
spec:
  crds: [../../controller/config/crd, ../../fixtures/crds]
  subject:
    serviceAccount: apikey-system/apikey-controller
  given:
    - ../../controller/config/rbac
    - ../../fixtures/apikey/0-namespaces.yaml
    - ../../fixtures/apikey/1-kuadrant.yaml
    - ../../fixtures/apikey/2-route.yaml
    - ../../fixtures/apikey/4-planpolicy.yaml
    - ../../fixtures/apikey/5-product.yaml
    - ../../fixtures/apikey/6-secret.yaml
    - ../../fixtures/apikey-variants/authpolicy-unenforced.yaml
  steps:
    - apply: ../../fixtures/apikey/7-key.yaml
    - expect:
        - object: {kind: APIKey, namespace: consumer, name: demo-key}
          condition: {type: Failed, reason: AuthSchemeNotFound}
        - object: {kind: Secret, name: "devportal-*"}
          absent: true
    - patch:
        object: {kind: AuthPolicy, namespace: store, name: demo-auth}
        subresource: status
        merge:
          status:
            conditions:
              - {type: Accepted, status: "True", reason: Accepted, message: "", lastTransitionTime: "2020-01-01T00:00:00Z"}
              - {type: Enforced, status: "True", reason: Enforced, message: "", lastTransitionTime: "2020-01-01T00:00:00Z"}
  expect:
    - object: {kind: APIKey, namespace: consumer, name: demo-key}
      condition: {type: Approved}
    - object: {kind: Secret, namespace: kuadrant-system, name: devportal-consumer-demo-key-cfcc1ec5}
      fields: {data: {api_key: Zmlyc3QtdmFsdWU=}} # first-value
