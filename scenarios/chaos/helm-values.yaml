# Chaos Mesh on one kind node.
chaosDaemon:
  runtime: containerd
  socketPath: /run/containerd/containerd.sock
controllerManager:
  replicaCount: 1
dashboard:
  create: false
dnsServer:
  create: false
