apiVersion: apps/v1
kind: Deployment
metadata: {name: widget-controller, namespace: team}
spec:
  selector: {matchLabels: {app: widget-controller}}
  template:
    metadata: {labels: {app: widget-controller}}
    spec:
      containers: [{name: manager, image: manager}, {name: issuer, image: issuer}]
