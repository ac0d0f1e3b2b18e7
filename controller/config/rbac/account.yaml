# The account that the controller runs as. Its roles, in role.yaml, are generated.
apiVersion: v1
kind: Namespace
metadata:
  name: apikey-system
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: apikey-controller
  namespace: apikey-system
