# Build in a folder that holds the three programs, for the nodes' platform.
# The base supplies a shell and its basic commands, which reconverge cleans up with.
FROM debian:stable-slim
COPY reconverge kube-apiserver manager /usr/bin/
