apiVersion: reconverge.dev/v1alpha1
kind: Scenario
metadata:
  name: stuck-finalizer
  description: A widget can be deleted after its backend.
spec:
  crds: ../../fixtures/specimens/crds
  within: 3s
  horizon: 3s
  given: ../../fixtures/specimens/manifests/stuck-finalizer
  steps:
    - delete: {kind: Backend, name: database}
    - delete: {kind: Widget, name: demo}
  expect:
    - object: {kind: Widget, name: demo}
      absent: true
