apiVersion: reconverge.dev/v1alpha1
kind: Scenario
metadata:
  name: failed-lookup
  description: A widget sees its ConfigMap arrive, although the lookup of its dependents fails at first.
spec:
  crds: ../../fixtures/specimens/crds
  within: 3s
  horizon: 3s
  given: ../../fixtures/specimens/manifests/failed-lookup/widget.yaml
  steps:
    - fault: {type: lookup, match: {verb: list, kind: Widget}}
    - apply: ../../fixtures/specimens/manifests/failed-lookup/settings.yaml
  expect:
    - object: {kind: Widget, name: demo}
      condition: {type: Ready}
