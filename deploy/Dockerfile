# Build from the top of the repository: docker build -f deploy/Dockerfile -t presync .
# With `--build-context binary=FOLDER`, it takes `presync` from there and compiles nothing.
FROM rust:1.95-trixie AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked

FROM scratch AS binary
COPY --from=build /src/target/release/presync /

FROM debian:trixie-slim AS renderers
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates curl
COPY scripts/tools.sh /
# The renderers' versions are pinned, and their checksums verified, by that script.
RUN XDG_CACHE_HOME=/opt bash -ec '. /tools.sh; need helm kustomize'

FROM debian:trixie-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates git openssh-client tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --no-create-home presync \
    && install -d -o presync -g presync /data /cache
COPY --from=renderers /opt/presync-tools/bin/ /usr/local/bin/
COPY --from=binary /presync /usr/local/bin/
USER 10001:10001
ENV XDG_DATA_HOME=/data XDG_CACHE_HOME=/cache HOME=/tmp PRESYNC_LISTEN=0.0.0.0:8080
EXPOSE 8080
# tini collects the helpers that a killed git leaves behind.
ENTRYPOINT ["tini", "--", "presync"]
CMD ["serve"]
