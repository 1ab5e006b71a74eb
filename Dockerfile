# The image of `cargo xtask dist`, for those who have Docker. The same code gathers its files.
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo xtask dist --image-files /image

FROM scratch
COPY --from=build /image/ /
LABEL org.opencontainers.image.title="Bellows"
LABEL org.opencontainers.image.description="Keeps a Kubernetes cluster exactly as large as its work"
LABEL org.opencontainers.image.version="0.1.0"
LABEL org.opencontainers.image.licenses="Apache-2.0"
ENV PATH=/usr/local/bin:/usr/bin:/bin
# Cluster Autoscaler's Deployments mount files that only root may read. The chart sets another user.
USER 0:0
WORKDIR /
ENTRYPOINT ["bellows"]
