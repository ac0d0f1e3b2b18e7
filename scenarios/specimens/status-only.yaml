apiVersion: reconverge.dev/v1alpha1
kind: Scenario
metadata:
  name: status-only
  description: A widget follows a change to nothing but the status of its backend.
spec:
  crds: ../../fixtures/specimens/crds
  webhooks: ../../fixtures/specimens/manifests/status-only/webhook.yaml
  within: 3s
  horizon: 3s
  given:
    - ../../fixtures/specimens/manifests/status-only/backend.yaml
    - ../../fixtures/specimens/manifests/status-only/widget.yaml
  steps:
    - patch:
        object: {kind: Backend, name: database}
        subresource: status
        merge: {status: {secretName: second-credentials}}
  expect:
    - object: {kind: Widget, name: demo}
      fields: {status: {value: second-credentials}}
