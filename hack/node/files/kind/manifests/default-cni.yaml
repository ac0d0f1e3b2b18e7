# kind creates this file's objects. The network itself is static, and needs none.
apiVersion: v1
kind: ConfigMap
metadata:
  name: static-cni
  namespace: kube-system
data:
  config: /etc/cni/net.d/10-single-node.conflist
