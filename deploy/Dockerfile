# From the repository's root: docker build --file deploy/Dockerfile --tag benchgate:0.1.0 .
FROM node:24-bookworm-slim AS build
WORKDIR /source
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
# Packing builds, and gives the image the same files as the npm package.
RUN mkdir /app && npm pack && tar --extract --file benchgate-*.tgz --directory /app --strip-components 1
WORKDIR /app
# The versions stay the locked ones. "npm ci --omit=dev" would keep the Prisma CLI and TypeScript, as optional peers.
RUN cp /source/package-lock.json . && npm pkg delete devDependencies && npm install --ignore-scripts \
  && chmod +x dist/apps/cli/src/main.js

FROM node:24-bookworm-slim
COPY --from=build /app /app
RUN ln -s /app/dist/apps/cli/src/main.js /usr/local/bin/benchgate && install -d -o node -g node -m 700 /data
ENV BENCHGATE_DATA_DIR=/data BENCHGATE_HOST=0.0.0.0
# The base image's "node", by number so that Kubernetes can see that it is not root.
USER 1000:1000
VOLUME /data
EXPOSE 3737 3738
ENTRYPOINT ["benchgate"]
CMD ["gateway"]
