apiVersion: reconverge.dev/v1alpha1
kind: Scenario
metadata:
  name: webhook-down
  description: The twin of status-only sees a backend that arrives while its webhook cannot be reached.
spec:
  crds: ../../../fixtures/specimens/crds
  webhooks: ../../../fixtures/specimens/manifests/status-only/webhook.yaml
  within: 3s
  steps:
    - apply: ../../../fixtures/specimens/manifests/status-only/widget.yaml
    - fault: {type: webhookDown}
    - apply: ../../../fixtures/specimens/manifests/status-only/backend.yaml
  expect:
    - object: {kind: Widget, name: demo}
      fields: {status: {value: first-credentials}}
