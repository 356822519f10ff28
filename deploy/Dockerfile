# Build from the top of the repository: docker build -f deploy/Dockerfile -t presync .
FROM rust:1.95-trixie AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked
# The renderers' versions are pinned, and their checksums verified, by scripts/tools.sh.
RUN XDG_CACHE_HOME=/opt bash -ec '. scripts/tools.sh; need helm kustomize'

FROM debian:trixie-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates git tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --no-create-home presync \
    && install -d -o presync -g presync /data /cache
COPY --from=build /opt/presync-tools/bin/ /src/target/release/presync /usr/local/bin/
USER 10001:10001
ENV XDG_DATA_HOME=/data XDG_CACHE_HOME=/cache HOME=/tmp PRESYNC_LISTEN=0.0.0.0:8080
EXPOSE 8080
# tini collects the helpers that a killed git leaves behind.
ENTRYPOINT ["tini", "--", "presync"]
CMD ["serve"]
