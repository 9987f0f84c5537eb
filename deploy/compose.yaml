# One gateway and its Postgres. docs/production.md says what to put in deploy/.env.
name: benchgate

services:
  gateway:
    image: benchgate
    build: { context: .., dockerfile: deploy/Dockerfile }
    restart: unless-stopped
    init: true
    depends_on:
      postgres: { condition: service_healthy }
    environment:
      DATABASE_URL: postgres://benchgate:${POSTGRES_PASSWORD:?}@postgres/benchgate
      BENCHGATE_SECRET: ${BENCHGATE_SECRET:?at least 32 random characters}
      BENCHGATE_PUBLIC_URL: ${BENCHGATE_PUBLIC_URL:?such as https://lab.example.com:3737}
      BENCHGATE_METRICS_TOKEN: ${BENCHGATE_METRICS_TOKEN:-}
    ports: ['3737:3737', '3738:3738']
    volumes: ['gateway:/data']
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ['no-new-privileges:true']
    # A gateway may take 30 s to finish its calls.
    stop_grace_period: 40s
    healthcheck:
      test:
        - CMD-SHELL
        - >-
          NODE_EXTRA_CA_CERTS=/data/ca.pem
          node -e "fetch('https://localhost:3737/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"
      interval: 10s
      start_period: 60s

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: benchgate
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?letters and digits only, since it goes into a URL}
    volumes: ['postgres:/var/lib/postgresql/data']
    healthcheck:
      # Over TCP, because the server that first makes the database answers on the socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=benchgate]
      interval: 2s
      start_period: 60s

volumes:
  gateway:
  postgres:
