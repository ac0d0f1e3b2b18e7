apiVersion: kuttl.dev/v1beta1
kind: TestAssert
resourceRefs:
  - {apiVersion: devportal.kuadrant.io/v1alpha1, kind: APIKey, namespace: consumer, name: demo-key, ref: key}
assertAll:
  - celExpr: key.status.conditions.exists(c, c.type == 'Approved' && c.status == 'True')
---
apiVersion: v1
kind: Secret
metadata:
  namespace: kuadrant-system
  labels: {app: demo}
data: {api_key: Zmlyc3QtdmFsdWU=}
