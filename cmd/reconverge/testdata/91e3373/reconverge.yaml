apiVersion: reconverge.dev/v1alpha1
kind: Config
accept:
  - id: lost-trigger-secret-created-late-be77c0533e
    reason: the Secret is always there first

rules:
  generation: fail
  history-stamp: off
  read-once: fail
