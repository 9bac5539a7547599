# Build from the root of the repository: docker build -f infra/Dockerfile .
FROM oven/bun:1.5.0-slim

WORKDIR /app
COPY package.json bun.lock bunfig.toml ./
RUN bun install --frozen-lockfile --production && rm -rf /root/.bun/install/cache
COPY api api
COPY modules modules
RUN ln -s /app/api/cli/main.ts /usr/local/bin/freshet && install -d -o bun -g bun /data

USER bun
# On this address Freshet refuses to start without FRESHET_ADMIN_TOKEN.
ENV FRESHET_HOST=0.0.0.0 FRESHET_PORT=4700 FRESHET_DATA_DIR=/data
VOLUME /data
EXPOSE 4700
HEALTHCHECK --interval=5s --timeout=5s --start-period=2m \
  CMD ["bun", "-e", "process.exit((await fetch(`http://127.0.0.1:${process.env.FRESHET_PORT}/readyz`)).ok ? 0 : 1)"]
ENTRYPOINT ["freshet"]
CMD ["serve"]
