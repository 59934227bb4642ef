ARG BASE=node:24-slim

FROM ${BASE} AS install
WORKDIR /src
COPY package.json package-lock.json ./
RUN npm ci --include=dev --ignore-scripts

# A stage of its own, so that a build with no network can say: --build-context packages=node_modules
FROM scratch AS packages
COPY --from=install /src/node_modules /

FROM ${BASE} AS build
WORKDIR /src
COPY . .
# Given a lock file that looks newer than the packages, the build would install them again.
RUN --mount=from=packages,target=/src/node_modules rm package-lock.json && npm run build

FROM ${BASE}
COPY --from=build /src/dist /opt/berth
# These keep the memory that start-up needed from staying with the process: about 18 MiB on every node.
ENV MALLOC_ARENA_MAX=1 MALLOC_MMAP_THRESHOLD_=32768
ENTRYPOINT ["node", "--max-semi-space-size=1", "/opt/berth/berth.js"]
