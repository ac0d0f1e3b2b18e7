# kind applies this file last. There is no storage driver to install, so it
# stops CoreDNS, for which there is no image.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: coredns
  namespace: kube-system
spec:
  replicas: 0
