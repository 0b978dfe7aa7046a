# Build from the root of the repository: docker build -f docker/Dockerfile -t pragent .
ARG NODE_IMAGE=node:24-trixie-slim

# The package is plain JavaScript, so one native build serves every platform.
FROM --platform=$BUILDPLATFORM ${NODE_IMAGE} AS build
WORKDIR /src
COPY package.json package-lock.json .npmrc ./
COPY tools/package.json tools/
RUN npm ci --workspaces=false --ignore-scripts --no-audit --no-fund
COPY . .
RUN npm pack --pack-destination /tmp \
  && npm install --global --prefix /out --offline --no-audit --no-fund /tmp/pragent-*.tgz

# Debian, because GitHub Actions runs its own Node, built for glibc, inside a job container.
FROM ${NODE_IMAGE}
# A mounted checkout usually belongs to another user, and git would refuse it.
# 1001 owns the workspace on GitHub's hosted runners, where actions/checkout must write to it.
RUN apt-get update \
  && apt-get install --yes --no-install-recommends ca-certificates git \
  && rm -rf /var/lib/apt/lists/* \
  && git config --system --add safe.directory '*' \
  && useradd --uid 1001 --user-group --create-home pragent
COPY --from=build /out /usr/local
# Scanners see the bundled packages only through this.
RUN test -s /usr/local/lib/node_modules/pragent/dist/sbom.cdx.json

LABEL org.opencontainers.image.title="pragent" \
  org.opencontainers.image.licenses="MIT"
# A number, so that Kubernetes can check runAsNonRoot.
USER 1001:1001
WORKDIR /home/pragent
# CI runners start a shell of their own, and the base image has an entry point.
ENTRYPOINT []
CMD ["pragent", "--help"]
