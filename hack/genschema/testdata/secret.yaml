apiVersion: v1
kind: Secret
metadata: {name: demo, namespace: team}
stringData: {token: example}
