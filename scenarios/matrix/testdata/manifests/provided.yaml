apiVersion: v1
kind: Secret
metadata: {name: credentials, namespace: default}
stringData: {token: correct-horse-battery}
---
apiVersion: operator.reconverge.dev/v1
kind: Backend
metadata: {name: database, namespace: default, labels: {zone: north}}
---
apiVersion: operator.reconverge.dev/v1
kind: Widget
metadata: {name: demo, namespace: default}
spec: {secretName: credentials, backendName: database, image: example.com/shop:1, replicas: 1, tier: standard}
