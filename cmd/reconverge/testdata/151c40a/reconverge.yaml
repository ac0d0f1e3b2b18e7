# Settings for `reconverge explore`. Paths are relative to this file.
apiVersion: reconverge.dev/v1alpha1
kind: Config

# The objects to explore with. Add the Secrets and ConfigMaps that they name.
manifests: [config/samples]

# Each run fills in the words in braces, so that runs do not collide.
command:
  - "./bin/manager"
  - "--health-probe-bind-address=127.0.0.1:{port}"

# Findings that are by design.
accept:
  - id: lost-trigger-secret-930a
    reason: the Secret is always there first
