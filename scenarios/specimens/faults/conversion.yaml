apiVersion: reconverge.dev/v1alpha1
kind: Scenario
metadata:
  name: conversion
  description: A widget written as v2 reaches a controller of v1 through its conversion webhook, also after a kill. The command needs --convert.
spec:
  crds:
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: widgets.specimens.reconverge.dev}
    spec:
      group: specimens.reconverge.dev
      names: {kind: Widget, plural: widgets}
      scope: Namespaced
      conversion:
        strategy: Webhook
        webhook:
          conversionReviewVersions: [v1]
          clientConfig:
            service: {namespace: default, name: specimen, path: /convert}
      versions:
        - &version
          name: v1
          served: true
          storage: false
          subresources: {status: {}}
          schema:
            openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
        - {<<: *version, name: v2, storage: true}
  within: 5s
  steps:
    - apply:
        apiVersion: specimens.reconverge.dev/v2
        kind: Widget
        metadata: {name: demo}
        spec: {colour: blue}
    - restart: {kill: true}
    - patch:
        object: {kind: Widget, name: demo}
        merge: {spec: {colour: green}}
  expect:
    - object: {kind: Widget, name: demo}
      condition: {type: Ready}
      fields: {status: {value: green}}
