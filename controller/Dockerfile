# From the repository's root:
#   CGO_ENABLED=0 GOOS=linux go build -o bin/image/ ./cmd/apikey-controller
#   docker build -f controller/Dockerfile -t localhost/apikey-controller:dev bin/image
FROM scratch
COPY apikey-controller /
USER 65532:65532
ENTRYPOINT ["/apikey-controller"]
