apiVersion: v1
kind: Secret
metadata: {name: credentials, namespace: default}
stringData: {token: correct-horse-battery}
---
apiVersion: operator.reconverge.dev/v1
kind: Backend
metadata: {name: database, namespace: default}
status: {endpoint: "db-1.example.com:5432"}
---
apiVersion: operator.reconverge.dev/v1
kind: Widget
metadata: {name: demo}
spec: {secretName: credentials, backendName: database, image: example.com/shop:1, replicas: 0, tier: standard, mirrors: 6}
