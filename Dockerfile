FROM golang:1.26.8-alpine AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=dev
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X main.version=${VERSION}" -o /flashsale ./cmd/flashsale

# Alpine brings the root certificates, and wget for health checks.
FROM alpine:3.22.6
COPY --from=build /flashsale /usr/local/bin/flashsale
USER 65532:65532
ENTRYPOINT ["flashsale"]
