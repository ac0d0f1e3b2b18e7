apiVersion: example.com/v1
kind: Widget
metadata: {name: demo, namespace: team}
spec: {secretName: demo, size: 1}
