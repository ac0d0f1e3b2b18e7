apiVersion: reconverge.dev/v1alpha1
kind: Scenario
metadata:
  name: status-only-full-rules
  description: A webhook whose rules name the status subresource is trigger enough.
spec:
  crds: ../../fixtures/specimens/crds
  webhooks:
    apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingWebhookConfiguration
    metadata:
      name: trigger
    webhooks:
      - name: trigger.specimens.reconverge.dev
        admissionReviewVersions: [v1]
        sideEffects: None
        failurePolicy: Ignore
        clientConfig:
          service: {namespace: default, name: specimen, path: /trigger}
        rules:
          - apiGroups: [specimens.reconverge.dev]
            apiVersions: [v1]
            operations: [CREATE, UPDATE, DELETE]
            resources: [backends, backends/status]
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
