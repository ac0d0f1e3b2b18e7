apiVersion: apps/v1
kind: Deployment
metadata:
  name: apikey-controller
  namespace: apikey-system
  labels: {app.kubernetes.io/name: apikey-controller}
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: apikey-controller}
  template:
    metadata:
      labels: {app.kubernetes.io/name: apikey-controller}
    spec:
      serviceAccountName: apikey-controller
      terminationGracePeriodSeconds: 10
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: manager
          image: localhost/apikey-controller:dev
          args: [--leader-elect, "--health-probe-bind-address=:8081"]
          readinessProbe:
            httpGet: {path: /readyz, port: 8081}
            periodSeconds: 1
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: 8081}
            periodSeconds: 20
            timeoutSeconds: 5
          resources:
            requests: {cpu: 100m, memory: 64Mi}
            limits: {memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
