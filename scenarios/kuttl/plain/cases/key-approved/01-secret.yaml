apiVersion: kuttl.dev/v1beta1
kind: TestStep
commands:
  - script: |
      kubectl patch authpolicy demo-auth -n store --subresource status --type merge -p '
      status:
        conditions:
          - {type: Accepted, status: "True", reason: Accepted, message: "", lastTransitionTime: "2020-01-01T00:00:00Z"}
          - {type: Enforced, status: "True", reason: Enforced, message: "", lastTransitionTime: "2020-01-01T00:00:00Z"}'
---
apiVersion: v1
kind: Secret
metadata: {name: demo-key-value, namespace: consumer}
stringData: {api_key: first-value}
