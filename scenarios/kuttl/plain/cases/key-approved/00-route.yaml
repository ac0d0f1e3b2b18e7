apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: demo-route, namespace: store}
spec:
  hostnames: [api.example.com]
---
apiVersion: kuadrant.io/v1
kind: AuthPolicy
metadata: {name: demo-auth, namespace: store}
spec:
  targetRef: {group: gateway.networking.k8s.io, kind: HTTPRoute, name: demo-route}
  rules:
    authentication:
      api-key:
        apiKey:
          selector:
            matchLabels: {app: demo}
