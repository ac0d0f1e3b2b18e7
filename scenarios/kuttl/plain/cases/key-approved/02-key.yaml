apiVersion: devportal.kuadrant.io/v1alpha1
kind: APIKey
metadata: {name: demo-key, namespace: consumer}
spec:
  apiProductRef: {name: demo-api, namespace: store}
  secretRef: {name: demo-key-value}
  planTier: free
  useCase: Trying the demo API
  requestedBy: {userId: demo-user, email: demo-user@example.com}
