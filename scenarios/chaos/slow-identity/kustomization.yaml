# An external system that takes longer to come back than the controller takes to become idle.
resources:
  - ../../../fixtures/deploy/lost-identity-mended
patches:
  - target: {kind: Deployment, name: identity}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/readinessProbe/initialDelaySeconds, value: 10}
