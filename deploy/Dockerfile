# From the repository's root: docker build -f deploy/Dockerfile --build-arg VERSION=v1.0.0 -t holdfast .
FROM --platform=$BUILDPLATFORM docker.io/library/golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /out/holdfast ./cmd/holdfast \
 && mkdir /out/data

# Holdfast needs neither git nor a shell, only the certificate authorities.
FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /out/holdfast /usr/local/bin/holdfast
COPY --from=build --chown=65532:65532 /out/data /var/lib/holdfast
ENV HOLDFAST_CONFIG=/etc/holdfast/holdfast.yaml HOLDFAST_DATA_DIR=/var/lib/holdfast
# A number, as Kubernetes cannot check runAsNonRoot against a name.
USER 65532:65532
EXPOSE 8080
ENTRYPOINT ["holdfast"]
CMD ["serve", "--listen", "0.0.0.0:8080"]
