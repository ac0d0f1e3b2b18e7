apiVersion: kuttl.dev/v1beta1
kind: TestStep
apply:
  - ../../../../../fixtures/apikey/0-namespaces.yaml
  - ../../../../../fixtures/apikey/1-kuadrant.yaml
  - ../../../../../fixtures/apikey/4-planpolicy.yaml
  - ../../../../../fixtures/apikey/5-product.yaml
---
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
