apiVersion: kuttl.dev/v1beta1
kind: TestStep
apply:
  - ../../../../../fixtures/apikey/0-namespaces.yaml
  - ../../../../../fixtures/apikey/1-kuadrant.yaml
  - ../../../../../fixtures/apikey/4-planpolicy.yaml
  - ../../../../../fixtures/apikey/5-product.yaml
