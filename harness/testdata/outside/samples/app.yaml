apiVersion: v1
kind: Secret
metadata: {name: token}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: app}
data: {secret: token}
