apiVersion: reconverge.dev/v1alpha1
kind: Scenario
metadata:
  name: stale-cache
  description: A widget gets one child, although the cache is slow to show it.
spec:
  crds: ../../fixtures/specimens/crds
  within: 3s
  horizon: 3s
  steps:
    - fault: {type: holdWatch, match: {kind: ConfigMap}}
    - apply: ../../fixtures/specimens/manifests/stale-cache/widget.yaml
  expect:
    - object: {kind: ConfigMap, name: "demo-*"}
      count: 1
